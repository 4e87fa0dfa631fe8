//! Choosing the `expect` that follows a write: what showed that it worked, and will show so for other values.

use url::Url;
use wend_core::flow::{Variables, placeholders};
use wend_core::text::{fold, has_words};
use wend_core::verb::{Condition, Slot};
use wend_session::AfterWrite;
use wend_session::locator::is_distinctive;

const SUCCESS: &[&str] = &[
    "success",
    "successful",
    "successfully",
    "saved",
    "added",
    "created",
    "updated",
    "changed",
    "deleted",
    "removed",
    "sent",
    "submitted",
    "received",
    "placed",
    "confirmed",
    "booked",
    "completed",
    "thank",
    "thanks",
    "welcome",
    "done",
    "shipped",
    "cancelled",
    "archived",
    "approved",
    "uploaded",
    "published",
];
/// With one of these, a word of success is the site's statement about the write.
const STATES_A_RESULT: &[&str] = &["success", "successful", "successfully", "thank", "thanks", "was", "were", "been"];
const MAX_BRIEF_WORDS: usize = 6;
/// What follows one of these is most likely a name, which will be another next time.
const LEADS_TO_DATA: &[&str] = &["for", "to", "by", "from", "at", "on", "as", "with"];

/// The runs of words that hold no number, date or quotation of the site's own making.
fn clauses(text: &str, variables: &Variables) -> Vec<String> {
    // A site prints a number or date in its own way, so only names and ids are looked for again.
    let named = variables.only(|_, value| value.contains(char::is_alphabetic) && value.len() >= 3);
    let text = named.abstract_from(text, Slot::Text);
    let (mut clauses, mut words) = (Vec::new(), Vec::new());
    let spans: Vec<_> = placeholders(&text).map(|(span, _)| span).collect();
    let mut offsets = text.char_indices().map(|(at, _)| at);
    // A placeholder is one word, whatever its name holds.
    let is_gap =
        |c: char| offsets.next().is_some_and(|at| c.is_whitespace() && !spans.iter().any(|span| span.contains(&at)));
    let mut rest = text.split(is_gap).filter(|word| !word.is_empty()).peekable();
    while let Some(word) = rest.next() {
        let is_variable = |word: &str| word.contains("{{") || word.contains("}}");
        let is_data = !is_variable(word) && word.contains(|c: char| c.is_ascii_digit() || "@|\"“”".contains(c));
        let leads_to_data = LEADS_TO_DATA.contains(&word)
            && rest.peek().is_none_or(|next| !is_variable(next) && !next.starts_with(char::is_lowercase));
        if !is_data && !leads_to_data {
            words.push(word.trim_end_matches(['.', '!', ',', ':', '…']));
        }
        if is_data || leads_to_data || word.ends_with(['.', '!', ',', ':']) || rest.peek().is_none() {
            clauses.push(std::mem::take(&mut words).join(" "));
        }
    }
    clauses.retain(|clause| clause.chars().filter(|c| c.is_alphabetic()).count() >= 2 && clause.len() <= 100);
    clauses
}

/// The path that the write led to, with a `*` for each part that may be another next time.
fn destination(answer: &AfterWrite, variables: &Variables) -> Option<String> {
    let (from, to) = (Url::parse(&answer.from).ok()?, Url::parse(&answer.to).ok()?);
    let varies = |part: &str| {
        let slug = fold(&part.replace(['-', '_'], " ").replace("%20", " "));
        part.contains(|c: char| c.is_ascii_digit()) || variables.iter().any(|(_, value)| fold(value) == slug)
    };
    let parts = to.path().split('/').map(|part| if !part.is_empty() && varies(part) { "*" } else { part });
    let pattern = parts.collect::<Vec<_>>().join("/");
    (!wend_core::text::glob(&pattern, from.path())).then_some(pattern)
}

/// Such a text goes again, and shows only that the write has begun.
fn tells_of_progress(text: &str) -> bool {
    let text = fold(text);
    let is_lone_verb = !text.contains(' ') && text.trim_end_matches(['.', '!']).ends_with("ing");
    let is_under_way =
        ["please wait", "is being", "are being", "in progress"].iter().any(|words| has_words(&text, words));
    text.len() < 100 && (text.ends_with('…') || text.ends_with("...") || is_lone_verb || is_under_way)
}

/// The page after signing in shows someone's data of the day, so where it is says more than what it holds.
pub(super) fn sign_in_condition(answer: &AfterWrite, variables: &Variables) -> Option<Condition> {
    destination(answer, variables).map(Condition::Url).or_else(|| success_condition(answer, variables))
}

pub fn success_condition(answer: &AfterWrite, variables: &Variables) -> Option<Condition> {
    // A line of a table is some record's state, and no message.
    let prose = || answer.texts.iter().filter(|text| !text.contains(" | ") && !tells_of_progress(text));
    let messages: Vec<_> = prose().flat_map(|text| clauses(text, variables)).collect();
    let has_any = |clause: &str, words: &[&str]| words.iter().any(|word| has_words(&fold(clause), word));
    // All of a new page is new text, and its prose may hold such a word by chance.
    let brief = prose().filter(|text| answer.from == answer.to || text.split_whitespace().count() <= MAX_BRIEF_WORDS);
    let stated = messages.iter().filter(|clause| has_any(clause, STATES_A_RESULT)).cloned();
    let mut candidates = stated.chain(brief.flat_map(|text| clauses(text, variables)));
    let success_text = candidates.find(|clause| has_any(clause, SUCCESS));
    let echoed_variable = || {
        let is_shown = |value: &str| answer.texts.iter().any(|text| has_words(text, value));
        let mut shown = variables
            .iter()
            .filter(|(_, value)| value.contains(char::is_alphabetic) && is_distinctive(value) && is_shown(value));
        shown.next().map(|(name, _)| format!("{{{{{name}}}}}"))
    };
    let plain = || messages.iter().find(|clause| placeholders(clause).next().is_none()).cloned();
    (success_text.map(Condition::Text))
        .or_else(|| destination(answer, variables).map(Condition::Url))
        .or_else(|| echoed_variable().or_else(plain).map(Condition::Text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prose_of_a_new_page_is_no_message() {
        let condition = |texts: &[&str]| {
            let texts = texts.iter().map(ToString::to_string).collect();
            let answer = AfterWrite { texts, from: "http://a.test/new".into(), to: "http://a.test/list".into() };
            success_condition(&answer, &Variables::default())
        };
        let prose = "She wants the pots sent north in a padded box";
        assert_eq!(condition(&[prose]), Some(Condition::Url("/list".into())));
        assert_eq!(condition(&["Welcome", prose, "It was added."]), Some(Condition::Text("It was added".into())));
    }

    #[test]
    fn a_progress_message_confirms_nothing() {
        for text in ["Saving…", "Your changes are being saved...", "Uploading", "Please wait"] {
            let answer = AfterWrite { texts: vec![text.into()], ..AfterWrite::default() };
            assert_eq!(success_condition(&answer, &Variables::default()), None, "{text}");
        }
    }

    #[test]
    fn a_clause_keeps_variables_and_loses_what_the_site_made_up() {
        let mut variables = Variables::default();
        variables.set("name", "Hal Moss");
        assert_eq!(clauses("Order 1044 was saved for Hal Moss.", &variables), ["Order", "was saved for {{name}}"]);
        assert_eq!(clauses("Sent to Ida Berg on 3 May", &variables), ["Sent", "Ida Berg", "May"]);
        assert_eq!(clauses("” was added successfully.", &variables), ["was added successfully"]);
    }
}
