//! Whether a message on a page tells of an error.

use serde::Deserialize;

use super::request::Typed;
use crate::policy::words::{Phrases, Words};
use crate::text::shows;

static FAILED: Phrases = Phrases::new(
    "error | errors | failed | failure | unsuccessful | could not | couldnt | unable | went wrong | invalid | not saved
    | not created | not added | not updated | not deleted | not sent | not stored | not submitted | not accepted
    | not allowed | not valid | not permitted | not authorized | not possible | not successful | wasnt | fehler
    | fehlgeschlagen | konnte nicht | nicht gespeichert | ungültig* | erreur | échec | échoué | impossible | no se pudo
    | errore | erro | falha | fout | mislukt | błąd | ошибка | не удалось | エラー | 失敗 | 错误 | 失败 | 오류 | 실패",
);
/// Phrases that mean an error only if nothing in the message speaks of success.
static COMPLAINS: Phrases = Phrases::new(
    "cannot | cant | must | required | already | too | exceed* | insufficient | not enough | out of stock | forbidden
    | unauthorized | unavailable | try again | timed out | not found | does not exist | duplicate | conflict
    | incorrect | missing | please correct | please fix",
);
static TURNED_DOWN: Phrases = Phrases::new("rejected | declined | refused | denied | blocked | expired | abgelehnt");
static SUCCEEDED: Phrases = Phrases::new(
    "success* | saved | added | created | updated | changed | deleted | removed | sent | submitted | received | placed
    | confirmed | booked | completed | thank | thanks | welcome | done | shipped | cancelled | archived | approved
    | uploaded | published | imported | stored | erfolgreich | gespeichert | enregistré* | succès | guardado | éxito
    | salvato | opgeslagen | сохранен* | 保存しました | 成功",
);
static NO_ERROR: Phrases = Phrases::new(
    "no error | no errors | 0 errors | without errors | without error | 0 failed | errors 0 | failed 0 | be undone
    | up to date",
);
static NEGATES: Phrases =
    Phrases::new("not | cannot | cant | never | nothing | already | must | be | nicht | pas | no");
static SIGNS_IN: Phrases = Phrases::new(
    "sign in | log in | login | log on | anmelden | einloggen | connexion | se connecter | iniciar sesión | entrar
    | accedi | inloggen | войти | ログイン | 登录 | 로그인",
);

/// A message as `messages.js` finds it.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub text: String,
    pub place: Place,
    pub style: Style,
    /// The message is about an empty field.
    #[serde(default)]
    pub is_of_empty_field: bool,
    /// The message has appeared, or been rewritten, since the page last listed its messages.
    pub is_new: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Place {
    /// An alert, a toast or a banner.
    Notice,
    /// A field's own message, or the field's mark as invalid.
    Field,
    /// The page's ordinary text.
    Text,
    /// The button of a form that asks for one password.
    PasswordForm,
}

/// What a message's CSS classes say that it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Style {
    /// A field that is marked as invalid.
    Invalid,
    Error,
    /// Red text, which may be an error or only an overdue invoice.
    Danger,
    Success,
    Info,
    Plain,
}

fn speaks_of_success(words: &Words) -> bool {
    words.has(&SUCCEEDED) && !words.has(&NEGATES)
}

/// Whether `text` shows `wanted` with no denial just before it. "Could not be saved" shows "saved", and confirms nothing.
pub fn affirms(text: &str, wanted: &str) -> bool {
    static DENIES: Phrases = Phrases::new("not | cannot | cant | couldnt | wasnt | never | nothing | nicht | pas");
    let words = Words::of(text).into_text();
    let start = Words::of(wanted).into_text();
    let is_denied = |(at, _): (usize, &str)| words[..at].rsplit(' ').take(3).any(|word| Words::of(word).is(&DENIES));
    let mut places = words.match_indices(start.trim_end()).peekable();
    shows(text, wanted) && (start.trim().is_empty() || places.peek().is_none() || !places.all(is_denied))
}

/// Text with no role and no style is an error only where it says so from its first word.
fn announces_error(text: &str) -> bool {
    let noun = r"(an? )?([a-z]+ ){0,2}(error|fehler|erreur)( [0-9]+)? ?([:!.,–—-]|$|(has )?occurred|while|saving)";
    let clause = "could not|couldn['’]t|failed to|unable to|not saved|something went wrong";
    let subject = "([a-z]+ ){1,3}(could not be|was not (saved|stored|created)|failed[:.!]|failed$)";
    regex!(&format!("^((sorry|oops)[,.!] )?({noun}|{clause}|{subject})")).is_match(&text.to_lowercase())
}

impl Message {
    /// The text of an `alert()`.
    pub fn alert(text: &str) -> Self {
        Self::new(&crate::text::clip(text, 300), Place::Notice, Style::Plain)
    }

    /// A message that has just appeared.
    pub fn new(text: &str, place: Place, style: Style) -> Self {
        Self { text: text.into(), place, style, is_of_empty_field: false, is_new: true }
    }

    /// Whether a success message overrides this one, which is then only advice, or the mark of a form that has been
    /// cleared for the next entry.
    pub fn yields_to_success(&self) -> bool {
        let is_error_notice = self.place == Place::Notice && matches!(self.style, Style::Error | Style::Danger);
        match self.place {
            Place::Field => self.is_of_empty_field,
            _ => !is_error_notice && !Words::of(&self.text).has(&FAILED),
        }
    }

    pub fn asks_to_sign_in(&self) -> bool {
        self.place == Place::PasswordForm && Words::of(&self.text).has(&SIGNS_IN)
    }

    pub fn is_success(&self) -> bool {
        let words = Words::of(&self.text);
        self.place == Place::Notice
            && (self.style == Style::Success || speaks_of_success(&words))
            && !words.has(&FAILED)
    }

    /// A message may quote what was `typed`, which says nothing of its tone. `turns_down` is true after a control such
    /// as "Reject", to which "Rejected" is good news.
    pub fn is_error(&self, typed: &Typed, turns_down: bool) -> bool {
        let words = typed.remove_from(&self.text);
        let has_failed = words.has(&FAILED) && !words.has(&NO_ERROR);
        let is_turned_down = words.has(&TURNED_DOWN);
        let is_good_news = speaks_of_success(&words) || words.has(&NO_ERROR) || (turns_down && is_turned_down);
        let complains = has_failed || ((words.has(&COMPLAINS) || is_turned_down) && !is_good_news);
        match (self.place, self.style) {
            (Place::PasswordForm, _) | (_, Style::Success) => false,
            (_, Style::Invalid) => true,
            // A star beside a required field has the colour of an error.
            _ if !words.iter().any(|word| word.contains(char::is_alphabetic)) => false,
            (Place::Text, Style::Plain | Style::Info) => has_failed && announces_error(&self.text),
            (Place::Text, Style::Danger) | (_, Style::Info) => has_failed,
            (_, Style::Plain) => complains,
            (_, Style::Error | Style::Danger) => has_failed || words.has(&COMPLAINS) || !is_good_news,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_error(text: &str, place: Place, style: Style) -> bool {
        let mut typed = Typed::default();
        typed.add("Error: printer failed");
        Message::new(text, place, style).is_error(&typed, false)
    }

    #[test]
    fn errors_are_told_by_their_style_or_their_words() {
        for text in ["It could not be saved", "Not saved: too many", "Amount must be at least 10", "Card declined"] {
            assert!(is_error(text, Place::Notice, Style::Plain), "{text}");
        }
        assert!(is_error("Die Menge ist zu groß", Place::Notice, Style::Danger));
        assert!(is_error("Enter a date", Place::Text, Style::Error));
        assert!(is_error("This order was already submitted", Place::Notice, Style::Error));
        assert!(is_error("Error: the customer is blocked", Place::Text, Style::Plain));
        assert!(is_error("The order could not be saved.", Place::Text, Style::Plain));
    }

    #[test]
    fn a_text_that_is_denied_is_not_affirmed() {
        assert!(affirms("Order saved", "saved") && affirms("Not sure? Ask us. Your order was saved", "Saved"));
        assert!(affirms("It is not paid", "not paid") && affirms("保存しました", "保存"));
        assert!(!affirms("It can't be saved", "saved") && !affirms("Nicht gespeichert", "gespeichert"));
    }

    #[test]
    fn good_news_and_data_are_no_errors() {
        for text in ["Order saved", "Imported with 0 errors", "Ticket “Error: printer failed” was added", "Saving…"]
        {
            assert!(!is_error(text, Place::Notice, Style::Plain), "{text}");
        }
        assert!(!is_error("Order deleted", Place::Notice, Style::Danger));
        assert!(!is_error("You must renew your plan by May", Place::Notice, Style::Info));
        assert!(!is_error("*", Place::Field, Style::Error));
        assert!(!is_error("Overdue", Place::Text, Style::Danger));
        assert!(!is_error("Error codes of the printer", Place::Text, Style::Plain));
        assert!(!is_error("Error: printer failed", Place::Text, Style::Plain));
        assert!(!Message::alert("Request rejected").is_error(&Typed::default(), true));
    }
}
