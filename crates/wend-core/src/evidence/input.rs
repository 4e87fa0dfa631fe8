//! What an input is for, by the element that gets it.

use crate::keys::{CONTROL, Chord, META};
use crate::policy::words::{Phrases, Words};
use crate::policy::{Facts, Form, Gesture, Input, Purpose};
use crate::report::InputKind;
use crate::verb::Verb;

/// Words that submit a form, beyond those that the policy counts as a change.
static SUBMITS: Phrases = Phrases::new("submit | confirm | apply changes | absenden | envoyer | enviar | invia");
static TURNS_DOWN: Phrases = Phrases::new("reject | decline | refuse | deny | block | expire | fail*");
static ENDS_SESSION: Phrases = Phrases::new(
    "log out | logout | sign out | signout | log off | abmelden | déconnexion | cerrar sesión | register | sign up
    | signup | create account | delete account | close account | *password* | activate",
);

/// What is known of the input that a write follows from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct InputIntent {
    pub kind: InputKind,
    /// The name of the control.
    pub control: String,
    /// The control's name speaks of a change.
    pub speaks_of_change: bool,
    /// Every request that the input causes is a write, even a GET.
    pub commits: bool,
    /// The input sends a form that holds a secret.
    pub signs_in: bool,
}

impl InputIntent {
    /// `facts` are those of the first op of `verb`. `None` for an action that only looks, or that goes on with the
    /// input before it.
    pub fn of(verb: &Verb, facts: &Facts) -> Option<Self> {
        let input = match facts {
            Facts::Input(input) => Some(&**input),
            Facts::Inputs { each } => each.first(),
            _ => None,
        };
        let is_search = input.is_some_and(Input::is_search);
        let kind = match verb {
            Verb::Hover { .. } | Verb::Scroll { .. } | Verb::ScrollTo { .. } | Verb::Dialog { .. } => return None,
            Verb::Emulate { .. } | Verb::Mock { .. } => return None,
            Verb::Open { .. } | Verb::Back | Verb::Forward | Verb::Reload => InputKind::Navigate,
            Verb::SwitchTab { .. } | Verb::CloseTab { .. } => InputKind::Navigate,
            Verb::Evaluate { .. } | Verb::Drag { .. } => InputKind::Press,
            Verb::PageTool { .. } => input.map_or(InputKind::Press, kind_of_press),
            _ if is_search => InputKind::Search,
            Verb::Fill { .. } | Verb::Type { .. } if input.is_none_or(|input| input.gesture != Gesture::Click) => {
                InputKind::Edit
            }
            Verb::Fill { .. } | Verb::Select { .. } | Verb::Check { .. } | Verb::Upload { .. } => InputKind::Choose,
            Verb::Press { key: keys } if is_shortcut_to_save(keys) => InputKind::Submit,
            Verb::Click { .. } | Verb::Press { .. } => input.map_or(InputKind::Browse, kind_of_press),
            // These verbs click only to get at what they read, if they give any input.
            Verb::Download { .. }
            | Verb::Options { .. }
            | Verb::Collect { .. }
            | Verb::ListRecords { .. }
            | Verb::SeekRecord { .. }
            | Verb::Read { .. }
            | Verb::Type { .. }
            | Verb::ReadPage { .. }
            | Verb::ReadWhole
            | Verb::ReadUrl
            | Verb::ReadAddress { .. }
            | Verb::Expect { .. }
            | Verb::WaitFor { .. }
            | Verb::Screenshot { .. }
            | Verb::Http { .. }
            | Verb::SearchPage { .. }
            | Verb::FindElements { .. }
            | Verb::Wait { .. }
            | Verb::SavePdf { .. }
            | Verb::WriteFile { .. }
            | Verb::ReplaceFile { .. }
            | Verb::ReadFile { .. } => InputKind::Browse,
        };
        let Some(input) = input else { return Some(Self { kind, ..Self::default() }) };
        let button = input.sent_form().filter(|_| !input.control.submits).map(|form| &form.button);
        let control = button.unwrap_or(&input.control.name).clone();
        let signs_in = input.sent_form().is_some_and(Form::holds_secret);
        let speaks_of_change = kind == InputKind::Submit && names_change(&control);
        let commits = kind == InputKind::Submit && input.purpose() == Purpose::Commits;
        Some(Self { kind, control, speaks_of_change, commits, signs_in })
    }

    /// The site may rightly answer this input with "Rejected" or "Blocked".
    pub fn turns_down(&self) -> bool {
        Words::of(&self.control).has(&TURNS_DOWN)
    }

    /// The site may rightly answer this input, or a request to `url`, with its sign-in page.
    pub fn may_end_session(&self, url: &str) -> bool {
        [&self.control, url].iter().any(|text| Words::of(text).has(&ENDS_SESSION))
    }
}

fn names_change(name: &str) -> bool {
    crate::policy::speaks_of_change(name) || Words::of(name).has(&SUBMITS)
}

fn is_shortcut_to_save(keys: &str) -> bool {
    keys.parse::<Chord>()
        .is_ok_and(|chord| chord.modifiers & (CONTROL | META) != 0 && matches!(&*chord.key.key, "s" | "S" | "Enter"))
}

fn kind_of_press(input: &Input) -> InputKind {
    let control = &input.control;
    let is_enter_in_field = input.gesture == Gesture::Enter && !control.field.is_empty();
    if input.sent_form().is_some()
        || (input.presses() && !control.only_chooses() && input.purpose() == Purpose::Commits)
    {
        InputKind::Submit
    } else if is_enter_in_field && !matches!(control.field.as_str(), "textarea" | "editable") {
        InputKind::Press
    } else if input.presses() && matches!(control.role.as_str(), "checkbox" | "radio" | "switch" | "option") {
        InputKind::Choose
    } else if !input.presses() || control.leads_away || control.only_chooses() {
        InputKind::Browse
    } else if names_change(&control.name) {
        InputKind::Submit
    } else {
        InputKind::Press
    }
}
