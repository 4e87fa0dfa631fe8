//! Choosing the `expect` that follows a write: what showed that it worked, and will show so for other values.

use url::Url;
use wend_core::flow::{Variables, braces, placeholders};
use wend_core::text::{fold, has_words, shows};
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
/// Alone, each of these is the state that a record has come into.
const STATES: &[&str] = &[
    "closed", "open", "reopened", "merged", "resolved", "paid", "active", "inactive", "locked", "enabled", "disabled",
];
const MAX_BRIEF_WORDS: usize = 6;
/// Among more new texts than these, one with no word of success is taken for no message.
const MAX_LONE_TEXTS: usize = 2;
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

fn has_any(clause: &str, words: &[&str]) -> bool {
    words.iter().any(|word| has_words(&fold(clause), word))
}

fn stays_on_its_page(answer: &AfterWrite) -> bool {
    answer.from.split('#').next() == answer.to.split('#').next()
}

/// The variable whose value comes first among `texts`, of those that the page did not show before.
fn echoed_variable(texts: &[&String], said_before: &str, variables: &Variables) -> Option<String> {
    let is_telling = |value: &str| value.contains(char::is_alphabetic) && is_distinctive(value);
    let telling = variables.only(|_, value| is_telling(value) && !shows(said_before, value));
    texts.iter().find_map(|text| telling.iter().find(|(_, value)| has_words(text, value)).map(|(name, _)| braces(name)))
}

/// The best sign that the write brought about: a message, an address, a posted value, a state, or its only new text.
pub fn success_condition(answer: &AfterWrite, variables: &Variables) -> Option<Condition> {
    let is_new = |text: &str| !shows(&answer.said_before, text);
    let texts: Vec<_> = answer.texts.iter().filter(|text| is_new(text)).collect();
    // A line of a table is some record's state, and no message.
    let prose = || texts.iter().filter(|text| !text.contains(" | ") && !tells_of_progress(text));
    // A line may be new by its time of day alone, so each clause must be new as well.
    let new_clauses = |text: &&String| {
        let is_new = |clause: &String| variables.substitute(clause, Slot::Text).is_ok_and(|own| is_new(&own));
        clauses(text, variables).into_iter().filter(is_new).collect::<Vec<_>>()
    };
    let messages: Vec<_> = prose().flat_map(new_clauses).collect();
    // All of a new page is new text. Its prose, or a piece of a sentence between two links, may hold such a word by chance.
    let is_brief = |text: &str| text.split_whitespace().count() <= MAX_BRIEF_WORDS;
    let stays = stays_on_its_page(answer);
    let brief = prose().filter(|text| stays || (is_brief(text) && !text.starts_with(char::is_lowercase)));
    let stated = messages.iter().filter(|clause| has_any(clause, STATES_A_RESULT)).cloned();
    let message = stated.chain(brief.flat_map(new_clauses)).find(|clause| has_any(clause, SUCCESS));
    let state = || messages.iter().find(|clause| stays && STATES.contains(&fold(clause).as_str())).cloned();
    let only_text =
        || messages.iter().find(|clause| texts.len() <= MAX_LONE_TEXTS && placeholders(clause).next().is_none());
    let other_text =
        || echoed_variable(&texts, &answer.said_before, variables).or_else(state).or_else(|| only_text().cloned());
    (message.map(Condition::Text))
        .or_else(|| destination(answer, variables).map(Condition::Url))
        .or_else(|| other_text().map(Condition::Text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prose_of_a_new_page_is_no_message() {
        let condition = |texts: &[&str]| {
            let texts = texts.iter().map(ToString::to_string).collect();
            let (from, to) = ("http://a.test/new".into(), "http://a.test/list".into());
            let answer = AfterWrite { texts, from, to, ..AfterWrite::default() };
            success_condition(&answer, &Variables::default())
        };
        let prose = "She wants the pots sent north in a padded box";
        assert_eq!(condition(&[prose, "added the"]), Some(Condition::Url("/list".into())));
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
