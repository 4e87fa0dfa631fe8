//! Putting the policy's questions to the person at the terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;

use tokio::sync::{Mutex, mpsc};
use wend_agent::{Answer, Question, Session};

use crate::terminal;

/// One reader for all questions: a read cannot be cancelled, and would take the next question's answer.
static LINES: LazyLock<Mutex<mpsc::Receiver<String>>> = LazyLock::new(|| {
    let (sender, lines) = mpsc::channel(16);
    std::thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.blocking_send(line))
    });
    Mutex::new(lines)
});

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Has the session ask, if there is a terminal to ask on.
pub fn offer_questions(session: &mut Session) {
    if has_terminal() {
        session.on_question(ask);
    }
}

pub async fn ask(question: Question) -> Answer {
    let mut lines = LINES.lock().await;
    // What was typed before the question is no answer to it.
    while lines.try_recv().is_ok() {}
    let choices = question.choices();
    terminal::say(&format!("\n{question}"));
    for (answer, meaning) in &choices {
        terminal::say(&format!("  {:<7}{meaning}", answer.word()));
    }
    terminal::remark(&format!("  To permit it without being asked: {}", question.flag()));
    loop {
        let _ = write!(io::stderr(), "Your answer [no]: ");
        let reply = lines.recv().await.unwrap_or_default().trim().to_lowercase();
        let mut meant = choices.iter().map(|(answer, _)| *answer).filter(|answer| answer.word().starts_with(&reply));
        match (meant.next(), meant.next()) {
            _ if reply.is_empty() => return Answer::No,
            (Some(answer), None) => return answer,
            _ => terminal::say("Type one of the words above."),
        }
    }
}
