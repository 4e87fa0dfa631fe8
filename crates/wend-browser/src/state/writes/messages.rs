//! The messages that pages show, as `messages.js` reports them.

use wend_core::evidence::message::{Message, Place};
use wend_core::notice::Notice;

use crate::state::State;

const MAX_UNTOLD: usize = 20;

impl State {
    /// `is_standing` says that these were there before the input that is about to come.
    pub fn messages_reported(&mut self, frame: &str, messages: &[Message], is_standing: bool) {
        let writes = &mut self.writes;
        let has_gone =
            |(own, text): &mut (String, String)| own == frame && messages.iter().all(|now| now.text != *text);
        let gone: Vec<_> = writes.untold.extract_if(.., has_gone).collect();
        if is_standing {
            writes.ledger.note_standing(frame, messages);
        } else {
            writes.ledger.note_messages(frame, messages);
            let new = messages.iter().filter(|message| message.is_new && message.place == Place::Notice);
            writes.untold.extend(new.map(|message| (frame.to_owned(), message.text.clone())));
            writes.untold.truncate(MAX_UNTOLD);
        }
        for (_, text) in gone {
            self.notify(Notice::Flashed(text));
        }
    }

    /// A look at the page has shown the messages that are there now.
    pub fn messages_seen(&mut self) {
        self.writes.untold.clear();
    }
}
