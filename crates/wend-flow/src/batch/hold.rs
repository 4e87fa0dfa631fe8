//! Holding a row's first write, to put it into a plan or to compare it with one.

use futures_util::FutureExt;
use futures_util::future::{self, BoxFuture};
use wend_browser::{WriteHold, WriteRule};
use wend_core::policy::{Category, Grant};
use wend_core::preview::WritePreview;
use wend_core::report::Failure;
use wend_core::text::count;
use wend_core::verdict::Problem;
use wend_session::Session;
use wend_session::error::Error;
use wend_session::trajectory::Granted;

use super::attempt::PlanRole;
use super::plan_file::FILE;
use crate::outcome::Outcome;
use crate::run::Run;

/// How many differences an error names.
const MAX_NAMED: usize = 3;

/// The hold on the first write of one try.
pub struct RowHold {
    hold: WriteHold,
    role: PlanRole,
}

/// What a hold has seen.
#[derive(Default)]
pub struct Held {
    /// The write that was not sent.
    pub write: Option<WritePreview>,
    pub picture: Option<Vec<u8>>,
}

impl RowHold {
    /// Call this before the session begins.
    pub fn on(session: &mut Session, run: &mut Run, role: &PlanRole) -> Self {
        let hold = WriteHold::new(match role {
            PlanRole::Make => WriteRule::DropAll,
            PlanRole::Follow(planned) => WriteRule::Expect(planned.clone()),
        });
        session.hold_first_write(&hold);
        if matches!(role, PlanRole::Make) {
            // The policy would otherwise refuse the click, or the request, before the hold has seen it.
            session.grant(Granted::Category { grant: Grant::everywhere(Category::Write) });
            run.steps.keeps_form_picture = true;
            // Nothing is overwritten by a download, so the files of a plan must not be where the run will put its own.
            run.steps.download_folder = Some(session.folder().into());
        }
        Self { hold, role: role.clone() }
    }

    /// Completes when there is no point in going on with the row.
    pub fn until_dropped(hold: Option<&Self>) -> BoxFuture<'static, ()> {
        hold.map_or_else(|| future::pending().boxed(), |own| own.hold.clone().until_dropped().boxed())
    }

    /// If a write was dropped, that is why the try has ended, whatever its steps have made of it.
    pub async fn end(self, session: &mut Session, outcome: &mut Outcome) -> Held {
        if let Some(page) = session.page_if_open() {
            page.context().writes().end_input();
        }
        let write = self.hold.dropped();
        if let Some(write) = &write {
            outcome.error = Some(Error::failed(self.why_not(write)));
            outcome.verdict.problem = Some(Problem::Step(Failure::Other));
        }
        let picture = match self.role {
            PlanRole::Make if write.is_some() => session.form_picture().await,
            PlanRole::Make if outcome.error.is_some() => session.picture().await,
            _ => None,
        };
        Held { write, picture }
    }

    fn why_not(&self, write: &WritePreview) -> String {
        let PlanRole::Follow(Some(planned)) = &self.role else {
            return format!(
                "the plan has no write for this row, so {} was not sent. Run --plan again, or delete {FILE} to run \
                 with no plan",
                write.destination()
            );
        };
        let differences = planned.differences(write);
        let mut named: Vec<_> = differences.iter().take(MAX_NAMED).map(ToString::to_string).collect();
        let more = differences.len() - named.len();
        named.extend((more > 0).then(|| format!("and {}", count(more, "further difference"))));
        format!("the write is not the planned one, and was not sent: {}. Run --plan again", named.join("; "))
    }
}
