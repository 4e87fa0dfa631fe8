use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::evidence::input::InputIntent;
use crate::evidence::ledger::{Ledger, Outbound};
use crate::evidence::message::{Message, Place, Style};
use crate::report::{Channel, Ground};

/// Something that happens in a run.
#[derive(Debug, Clone)]
enum Event {
    /// A step ends, and the next gives this input.
    Input(InputKind),
    /// One of a few requests leaves, and gets this answer or none.
    Request(u64, Option<Fate>),
    Telemetry(Option<Fate>),
    SocketMessage(Option<Fate>),
    ErrorShown,
    SuccessShown,
    Fresh,
    ExpectSent,
    Read {
        is_finished: bool,
    },
}

use Event::*;

const ACCEPTED: Option<Fate> = Some(Fate::Accepted);
const SUBMIT: Event = Input(InputKind::Submit);
const EDIT: Event = Input(InputKind::Edit);

fn rejected() -> Option<Fate> {
    Some(Fate::rejected(Ground::Status(422), []))
}

fn play(events: &[Event]) -> Verdict {
    let mut ledger = Ledger::default();
    let mut reports = Vec::new();
    let mut report = StepReport::default();
    let send = |ledger: &mut Ledger, channel, role, identity, answer: &Option<Fate>| {
        let id = ledger.send(Outbound { channel, role, has_typed_text: false, identity });
        if let Some(fate) = answer {
            ledger.answer(id, fate.clone());
        }
    };
    let request = || Channel::Request { method: "POST".into(), url: "/save".into() };
    let message = |text: String, style| Message::new(&text, Place::Notice, style);
    for (at, event) in events.iter().enumerate() {
        let unique = 100 + at as u64;
        match event {
            Input(kind) => {
                reports.push(StepReport { writes: ledger.report(false), ..std::mem::take(&mut report) });
                report.input = Some((ledger.begin_input(InputIntent { kind: *kind, ..InputIntent::default() }), *kind));
            }
            Request(identity, answer) => send(&mut ledger, request(), Role::Change, *identity, answer),
            Telemetry(answer) => send(&mut ledger, request(), Role::Aside, unique, answer),
            SocketMessage(answer) => {
                let role = if ledger.intention().kind.sets_field() { Role::Sync } else { Role::Change };
                send(&mut ledger, Channel::Socket { url: "/ws".into() }, role, unique, answer);
            }
            ErrorShown => ledger.note_message(&message(format!("Error {at}"), Style::Error)),
            SuccessShown => ledger.note_message(&message("Saved".into(), Style::Success)),
            Fresh => report.proofs.push(Proof::Fresh(0..=ledger.input())),
            ExpectSent => report.proofs.push(Proof::Sent),
            Read { is_finished: true } => report.has_read = true,
            Read { is_finished: false } => report.failure = Some(Failure::IncompleteRead),
        }
    }
    reports.push(StepReport { writes: ledger.report(true), ..report });
    verdict(&reports)
}

fn status(events: &[Event]) -> RowStatus {
    play(events).row_status(true)
}

#[test]
fn a_row_is_ok_only_when_its_write_is_confirmed() {
    assert_eq!(status(&[EDIT, SUBMIT, Request(1, ACCEPTED), Fresh]), RowStatus::Ok);
    assert_eq!(status(&[EDIT, SUBMIT, Request(1, ACCEPTED), ExpectSent]), RowStatus::Ok);
    assert_eq!(status(&[EDIT, SUBMIT, Request(1, ACCEPTED)]), RowStatus::NeedsReview);
    assert_eq!(status(&[EDIT, Fresh, SUBMIT, Request(1, ACCEPTED)]), RowStatus::NeedsReview);
    assert_eq!(status(&[EDIT, SUBMIT, Request(1, None), Fresh]), RowStatus::NeedsReview);
    assert_eq!(status(&[EDIT, SUBMIT, Request(1, rejected()), Fresh]), RowStatus::Failed);
    assert_eq!(status(&[EDIT, SUBMIT, Request(1, ACCEPTED), ErrorShown, Fresh]), RowStatus::Failed);
}

#[test]
fn a_filled_form_that_sends_nothing_fails_unless_it_served_a_read() {
    let read = Read { is_finished: true };
    assert_eq!(status(&[EDIT, SUBMIT]), RowStatus::Failed);
    assert_eq!(status(&[EDIT, SUBMIT, read.clone()]), RowStatus::Failed);
    assert_eq!(status(&[SUBMIT, Request(1, ACCEPTED), Fresh, EDIT, SUBMIT]), RowStatus::Failed);
    assert_eq!(status(&[EDIT, SUBMIT, Fresh]), RowStatus::Ok);
    assert_eq!(status(&[EDIT, Input(InputKind::Press), read]), RowStatus::Ok);
}

#[test]
fn only_the_same_request_lifts_a_rejection() {
    assert_eq!(status(&[SUBMIT, Request(1, rejected()), Request(1, ACCEPTED), Fresh]), RowStatus::Ok);
    assert_eq!(status(&[SUBMIT, Request(1, rejected()), Request(2, ACCEPTED), Fresh]), RowStatus::Failed);
    assert_eq!(status(&[SUBMIT, Request(1, ACCEPTED), Request(1, rejected()), Fresh]), RowStatus::Failed);
    assert_eq!(status(&[SUBMIT, Request(1, None), Request(1, ACCEPTED), Fresh]), RowStatus::NeedsReview);
}

#[test]
fn telemetry_is_what_stands_beside_a_real_write() {
    assert_eq!(status(&[SUBMIT, Telemetry(rejected()), Request(1, ACCEPTED), Fresh]), RowStatus::Ok);
    assert_eq!(status(&[SUBMIT, Telemetry(rejected()), Fresh]), RowStatus::Failed);
}

#[test]
fn a_message_about_an_edit_needs_no_answer_once_the_form_is_saved() {
    assert_eq!(status(&[EDIT, SocketMessage(None), SUBMIT, Request(1, ACCEPTED), Fresh]), RowStatus::Ok);
    assert_eq!(status(&[EDIT, SocketMessage(None), Fresh]), RowStatus::NeedsReview);
    assert_eq!(status(&[EDIT, SUBMIT, SocketMessage(None), Fresh, ExpectSent]), RowStatus::NeedsReview);
}

fn answers() -> impl Strategy<Value = Option<Fate>> {
    let bad = [None, rejected(), Some(Fate::Unknown(Doubt::Lost)), Some(Fate::Unknown(Doubt::Gateway(504)))];
    prop_oneof![6 => Just(ACCEPTED), 2 => proptest::sample::select(bad.to_vec())]
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    use InputKind::*;
    let event = prop_oneof![
        4 => proptest::sample::select(vec![Navigate, Search, Edit, Choose, Browse, Press, Submit]).prop_map(Input),
        4 => (1..4_u64, answers()).prop_map(|(identity, answer)| Request(identity, answer)),
        1 => answers().prop_map(Telemetry),
        1 => answers().prop_map(SocketMessage),
        3 => proptest::sample::select(vec![ErrorShown, SuccessShown, Fresh, Fresh, Fresh, ExpectSent]),
        1 => proptest::bool::weighted(0.7).prop_map(|is_finished| Read { is_finished }),
    ];
    proptest::collection::vec(event, 0..12).prop_map(|events| [vec![SUBMIT], events].concat())
}

/// Whether the events hold something that rules success out. This is worked out from the events alone.
fn is_spoilt(events: &[Event]) -> bool {
    let is_input = |event: &Event| matches!(event, Input(_));
    events.iter().enumerate().any(|(at, event)| {
        let start = events[..at].iter().rposition(is_input).unwrap_or_default();
        let end = events[at..].iter().position(is_input).map_or(events.len(), |length| at + length);
        let has_request = events[start..end].iter().any(|event| matches!(event, Request(..)));
        let is_retried = |identity| {
            events[at..].iter().skip(1).any(|later| matches!(later, Request(own, ACCEPTED) if *own == identity))
        };
        match event {
            Read { is_finished } => !is_finished,
            Request(_, ACCEPTED) | SocketMessage(ACCEPTED) | Telemetry(ACCEPTED) => false,
            Request(identity, Some(Fate::Rejected(_))) => !is_retried(*identity),
            Request(..) | SocketMessage(Some(_)) => true,
            SocketMessage(None) => !has_request && matches!(events[start], Input(kind) if !kind.sets_field()),
            Telemetry(_) => !events[start..end].iter().any(|event| matches!(event, Request(..) | SocketMessage(_))),
            ErrorShown => {
                let sent = events[start..at].iter().filter_map(|event| match event {
                    Request(identity, _) => Some(*identity),
                    _ => None,
                });
                let sent: Vec<_> = sent.collect();
                let has_copy =
                    |identity: &u64| is_retried(*identity) || sent.iter().filter(|own| *own == identity).count() > 1;
                !sent.is_empty() && !sent.iter().any(has_copy)
            }
            _ => false,
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_rejection_an_unanswered_write_or_an_unfinished_read_is_never_ok(events in events()) {
        let verdict = play(&events);
        if is_spoilt(&events) {
            prop_assert!(verdict.problem.is_some(), "{verdict:?}");
            prop_assert_ne!(verdict.row_status(true), RowStatus::Ok);
            prop_assert_ne!(verdict.is_confirmed(), Some(true));
        }
    }

    #[test]
    fn accepted_writes_are_ok_exactly_when_something_confirms_them(mut events in events()) {
        events.retain(|event| matches!(event, Input(_) | Request(_, ACCEPTED) | SocketMessage(ACCEPTED) | SuccessShown));
        events.push(Request(1, ACCEPTED));
        prop_assert_eq!(status(&events), RowStatus::NeedsReview);
        events.push(Fresh);
        prop_assert_eq!(status(&events), RowStatus::Ok);
    }
}
