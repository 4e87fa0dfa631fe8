//! A cookie or newsletter banner that has come up since a flow was learned. wend declines it, and never agrees.

use wend_browser::Page;
use wend_core::candidates::CandidateSet;
use wend_core::fingerprint::Fingerprint;
use wend_core::flow::{Line, Test, Variables};
use wend_core::matching::Purpose;
use wend_core::step::Step;
use wend_core::target::Description;
use wend_core::text::{fold, fold_label};
use wend_session::locator::LocatorGenerator;

/// Any other dialog may be a warning about the job itself, which is not for wend to wave away.
const TOPICS: &[&str] = &["cookie", "newsletter"];
/// The plainest refusal first.
const DECLINING: &[&str] = &[
    "reject all",
    "reject",
    "decline all",
    "decline",
    "deny",
    "necessary only",
    "only necessary",
    "essential only",
    "no thanks",
    "no, thanks",
    "not now",
    "dismiss",
    "close",
    "×",
];

/// The step that clicks `generator`'s element whenever the page shows `sign`.
pub async fn closing_step(generator: LocatorGenerator<'_>, print: &mut Fingerprint, sign: &str) -> Option<Line> {
    let target = generator.describe(print, &Variables::default()).await?;
    Some(Line { only_if: vec![Test::shows(sign.trim_end_matches('…'))], ..Line::new(Step::click(target), None) })
}

pub async fn declining_step(page: &Page) -> Option<Line> {
    let only_one = |all: &CandidateSet| {
        DECLINING.iter().find_map(|name| {
            match all.in_record(&Description::default(), |print| fold_label(&print.name) == *name)[..] {
                [only] => Some((only, ())),
                _ => None,
            }
        })
    };
    let (element, ()) = page.line_up("", None, None, only_one).await.ok()??;
    let mut print = element.fingerprint().await.ok()?;
    let mut texts = print.around.iter().chain(&print.record).chain(std::iter::once(&print.section));
    let sign = texts.find(|text| TOPICS.iter().any(|topic| fold(text).contains(topic)))?;
    let sign = sign.split(' ').take(8).collect::<Vec<_>>().join(" ");
    closing_step(LocatorGenerator { page, element: &element, purpose: Purpose::Click }, &mut print, &sign).await
}
