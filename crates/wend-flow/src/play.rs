//! The two ways to play a flow: as the operator's run, and as the lines of a tool call.

use std::path::Path;

use url::{Position, Url};
use wend_core::evidence::ledger::Ledger;
use wend_core::flow::{Line, Origin, Use, Variables};
use wend_core::policy::NamedBy;
use wend_core::render;
use wend_core::report::Failure;
use wend_core::secret::defused;
use wend_core::target::Ref;
use wend_core::verb::{Condition, Slot, Verb};
use wend_core::verdict::Confirmation;
use wend_session::error::{Error, ErrorKind, Result};
use wend_session::folder::write_atomically;
use wend_session::locator::LocatorDetail;
use wend_session::output::Output;
use wend_session::pipeline::Baselines;
use wend_session::trajectory::{Entry, Granted};
use wend_session::{Session, StepRunner, address};

use crate::active_run::{ActiveRun, add_secrets};
use crate::assistant::Assistant;
use crate::flow::{Flow, faulty};
use crate::learn::success_condition;
use crate::outcome::Outcome;
use crate::passwords;
use crate::player::{PlayState, Player};
use crate::revise::diff;
use crate::run::{FlowOptions, Run};

/// How much of the page an error shows, in lines.
const PAGE_IN_ERROR: usize = 40;

/// What came of [`play_lines`].
pub struct PlayedLines {
    pub result: Result<()>,
    pub line_count: usize,
    /// One of the lines opens an address.
    pub has_opened: bool,
    /// The last of several lines expects or reads something, and so says what the agent wants to know.
    pub ends_with_query: bool,
    pub values: Vec<(String, Output)>,
    /// The fields that took their values as given.
    pub set: Vec<Ref>,
}

/// Plays lines that an agent has written. They may hold refs, and they grant nothing. The error is a fault in the text.
/// Their paths start from `base`, or else from the session's own folder.
pub async fn play_lines(runner: &mut StepRunner<'_>, text: &str, base: Option<&Path>) -> Result<PlayedLines> {
    let (mut state, options) = (PlayState::default(), &FlowOptions::default());
    add_secrets(runner.session, &mut state.variables);
    let flow = &Flow::from_tool(text, base, &state.variables)?;
    passwords::note_flow(runner.session.passwords(), &options.fields, &state.variables, &flow.steps);
    runner.begin_run();
    let result = Player { flow, runner, assistant: None, options, will_save: false, state: &mut state }.play().await;
    let has_opened = flow.verbs().any(|(_, verb)| matches!(verb, Verb::Open { .. }));
    let line_count = flow.step_count();
    let is_query = |(line, verb): (&Line, &Verb)| {
        !line.is_conditional()
            && line.depth == 0
            && flow.steps.lines.last() == Some(line)
            && (matches!(verb, Verb::Expect { .. } | Verb::Read { .. } | Verb::ReadPage { .. } | Verb::Collect { .. })
                || matches!(verb, Verb::ReadUrl | Verb::ReadAddress { .. }))
    };
    let last = flow.steps.lines.iter().rfind(|line| line.depth == 0);
    let ends_with_table = last.is_some_and(|line| line.control().is_some() && line.binds.is_some());
    let ends_with_query = line_count > 1 && (flow.verbs().last().is_some_and(is_query) || ends_with_table);
    state.values.extend(state.skipped.map(|why| ("skipped the later lines".into(), Output::Text(why))));
    Ok(PlayedLines { result, line_count, has_opened, ends_with_query, values: state.values, set: state.set })
}

/// Runs a flow that the operator has chosen.
pub async fn run_flow(session: &mut Session, assistant: &mut dyn Assistant, flow: &Flow, run: Run) -> Outcome {
    if run.checkpoint.is_some() {
        return Error::input("a checkpoint is for a goal, and a flow has none. Leave it out").into();
    }
    let mut run = ActiveRun::begin(StepRunner::new(session), run);
    let (stop, mut state) = (run.take_stop(), PlayState::default());
    let result = tokio::select! {
        result = play(&mut run, assistant, flow, &mut state) => result,
        () = stop => Err(Error::new(Failure::CutOff, "the run was stopped")),
    };
    run.outcome.values = state.values;
    run.outcome.skipped = state.skipped.filter(|_| result.is_ok()).map(|why| run.runner.session.for_record(&why));
    run.end(state.work, result)
}

async fn play(
    run: &mut ActiveRun<'_>,
    assistant: &mut dyn Assistant,
    flow: &Flow,
    state: &mut PlayState,
) -> Result<()> {
    let ActiveRun { runner, options, outcome, .. } = run;
    let will_save = run.save.is_some();
    state.variables = run.variables.clone();
    for (name, value) in options.data.cells() {
        state.variables.set_cell(name, value.edited(defused));
    }
    passwords::note_flow(runner.session.passwords(), &options.fields, &state.variables, &flow.steps);
    flow.steps.check_inputs(&state.variables).map_err(|faults| faulty(flow.name.as_deref(), &faults))?;
    flow.check_rows(options.rows.as_deref())?;
    for row in options.rows.iter().flatten() {
        passwords::note_variables(runner.session.passwords(), &options.fields, row);
    }
    if flow.needs_model() {
        assistant.connect(runner).await?;
    }
    let task = Entry::Task { kind: "flow", text: flow.name.as_deref().unwrap_or_default() };
    runner.session.trajectory.append(&task).map_err(|error| error.with_kind(ErrorKind::Input))?;
    grant_first_page(runner.session, flow, &state.variables, &options.data)?;
    for path in flow.own_files() {
        runner.session.grant(Granted::Path { path });
    }
    runner.options.download_folder = runner.options.download_folder.take().or_else(|| flow.base.clone());
    if !will_save {
        runner.options.locators = LocatorDetail::Off;
        runner.options.skips_fingerprints = flow.prints.is_empty();
    }
    runner.session.page().await?.context().take_late_refusal();
    runner.baselines = Some(Baselines::default());
    let played = Player { flow, runner, assistant: Some(assistant), options, will_save, state }.play().await;
    if let Err(error) = played {
        return Err(explain(runner, error).await);
    }
    if runner.evidence.verdict().confirmation == Confirmation::Accepted {
        outcome.missing_expect = Some(missing_expect(runner, &state.variables));
    }
    // Only a run that has succeeded shows that its repairs were right.
    if will_save || !state.revision.is_empty() {
        let revised = state.revision.apply(flow)?;
        outcome.repair = diff(flow, &revised).map(|diff| runner.session.for_record(&diff));
        if let Some(diff) = &outcome.repair {
            // The work is done, and does not fail for want of this copy.
            let _ = write_atomically(&runner.session.folder().join("repair.diff"), diff.as_bytes());
        }
        outcome.flow = Some(revised);
    }
    Ok(())
}

/// The first `open` is a start page that the operator typed, unless a page or a row's `data` has a say in where it leads.
/// One in an included file grants nothing.
fn grant_first_page(session: &mut Session, flow: &Flow, variables: &Variables, data: &Variables) -> Result<()> {
    let first = flow.verbs().find(|(line, verb)| line.file == 0 && matches!(verb, Verb::Open { .. }));
    let (Some((line, Verb::Open { url, .. })), Some(base)) = (first, flow.base.as_deref()) else { return Ok(()) };
    let is_not_given = |own: Use| std::ptr::eq(&flow.steps.lines[own.at], line) && own.origin != Origin::Input;
    let mut before = flow.steps.lines.iter().take_while(|other| !std::ptr::eq(*other, line));
    if before.any(|other| other.binds.is_some() && other.file == 0) || flow.steps.uses().into_iter().any(is_not_given) {
        return Ok(());
    }
    let open =
        |variables: &Variables| address::parse(&variables.substitute(url, Slot::Url).unwrap_or_default(), Some(base));
    let start = open(variables).map_err(|error| flow.locate(line, error))?;
    let mut others = variables.clone();
    for name in data.names() {
        others.set(name, "other");
    }
    let is_same =
        |other: Url| other.origin() == start.origin() || other[..Position::AfterPath] == start[..Position::AfterPath];
    if open(&others).is_ok_and(is_same) {
        session.grant_named_start(&start, NamedBy::Flow { folder: base.into() });
    }
    Ok(())
}

/// The line that would have confirmed the latest write, by what the page showed after it.
fn missing_expect(runner: &StepRunner<'_>, variables: &Variables) -> String {
    let mut shown = runner.after_write.clone();
    if let Some(baselines) = &runner.baselines {
        shown.texts.retain(|text| !baselines.showed_before_write(text));
    }
    let condition = success_condition(&shown, variables).unwrap_or(Condition::Sent);
    Line::new(Verb::Expect { condition }.into(), None).to_string()
}

/// Adds the site's own words, and the page, to the error that a flow ended with.
async fn explain(runner: &mut StepRunner<'_>, error: Error) -> Error {
    let Ok(page) = runner.session.page().await else { return error };
    if error.kind() != ErrorKind::Failed || error.failure() == Failure::CutOff {
        return error;
    }
    let mut messages = error.site_says().to_vec();
    if messages.is_empty() {
        messages = page.errors_on_page().await.unwrap_or_default();
        messages.extend(page.dialog().map(|dialog| dialog.message));
    }
    // What came up after a write is quoted only while the write's own page is the one at hand.
    if messages.is_empty() && page.context().writes().ledger(Ledger::has_latest_input_written) {
        messages.clone_from(&runner.after_write.texts);
    }
    let shown = runner.session.look().await.ok().map(|page| render::brief(&page, PAGE_IN_ERROR));
    error.quoting(messages).showing(shown)
}
