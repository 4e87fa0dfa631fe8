//! `wend run`, `wend demo` and `wend check`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use wend_agent::{Error, Flow, Outcome, Run, Settings, Wend};
use wend_os::private;
use wend_session::text::count;

use crate::args::{OutputArguments, RunArguments};
use crate::run_start::{session_in, set_up, with_variables};
use crate::{flow_files, terminal};

macro_rules! examples {
    ($($name:literal),*) => { [$(($name, include_str!(concat!(env!("EXAMPLES"), "/", $name)))),*] };
}

/// The example flow and its site, carried in the binary.
const DEMO: [(&str, &str); 4] = examples!["orders.flow", "site/index.html", "site/style.css", "site/orders.js"];

/// A slip in a file's name must never be sent to a model as a goal.
fn is_flow(task: &str) -> bool {
    let is_one_word = !task.contains(char::is_whitespace);
    task.trim_end().to_lowercase().ends_with(".flow")
        || Path::new(task).is_file()
        || (is_one_word && task.contains(".flow"))
}

pub async fn run(arguments: &RunArguments, settings: Result<Settings, Error>) -> ExitCode {
    if arguments.heal && !arguments.task.as_deref().is_some_and(is_flow) {
        return terminal::fail(&Error::input("--heal repairs a flow, and this is a goal. Leave it out"));
    }
    let outcome = outcome(arguments, settings).await.unwrap_or_else(Outcome::from);
    if let Some((diff, _)) = outcome.repair() {
        terminal::say(diff.trim_end());
        let task = arguments.task.as_deref().unwrap_or_default();
        if arguments.save.is_none() {
            terminal::remark(&format!("To keep such repairs, add --save {task}"));
        }
    }
    if let Some(line) = outcome.missing_expect().filter(|_| outcome.error().is_none()) {
        terminal::remark(&format!("The site accepted a write, and nothing confirmed it. After that step, add: {line}"));
    }
    // Half of a result must not pass for the whole in a pipeline, so a failed flow prints none.
    let result = match outcome.error() {
        _ if arguments.output.json => format!("{}\n", outcome.to_json()),
        Some(_) if outcome.answer().is_none() => String::new(),
        _ => outcome.to_text(),
    };
    let printed = terminal::output(&result);
    match outcome.error().or(printed.as_ref().err()) {
        Some(error) => terminal::fail_run(error, &outcome),
        None => ExitCode::SUCCESS,
    }
}

async fn outcome(arguments: &RunArguments, settings: Result<Settings, Error>) -> Result<Outcome, Error> {
    let task = arguments.task.as_deref();
    let flow = task.filter(|task| is_flow(task)).map(Flow::load).transpose()?;
    let resumed = arguments.checkpoints.resumed(task)?;
    let setup = arguments.setup.as_ref().map(Flow::load).transpose()?;
    let run = with_rows(with_variables(&arguments.set)?, arguments, flow.as_ref())?;
    let mut run = run.heal(arguments.heal).screenshots(arguments.screenshots);
    if let Some(file) = &arguments.save {
        run = run.save_to(file);
    }
    let run = arguments.checkpoints.apply(run).on_progress(terminal::progress).stop_on(crate::interrupted());
    let wend = Wend::new(settings?)?;
    let out = arguments.output.out.as_deref();
    let mut session = session_in(&wend, out);
    if setup.is_some() {
        let first = with_variables(&arguments.set)?.on_progress(terminal::progress).stop_on(crate::interrupted());
        if let Err(error) = set_up(&wend, setup.as_ref(), first, out).await.and_then(|state| session.start_from(&state))
        {
            wend.close().await;
            return Err(error);
        }
    }
    crate::ask::offer_questions(&mut session);
    let outcome = match (&flow, resumed) {
        (Some(flow), _) => session.run_flow(flow, run).await,
        (None, Some(agent)) => agent.requiring_evidence(true).run(&mut session, run).await,
        (None, None) => session.run_goal(task.unwrap_or_default(), run).await,
    };
    crate::sessions::keep_alive::close_or_keep(wend, session).await;
    Ok(outcome)
}

fn with_rows(run: Run, RunArguments { rows, reading, .. }: &RunArguments, flow: Option<&Flow>) -> Result<Run, Error> {
    match (rows, flow.filter(|flow| flow.row_inputs().is_some())) {
        (Some(file), Some(flow)) => {
            Ok(run.rows(wend_flow::batch::read_rows(file, flow, &reading.parsed(), terminal::remark)?))
        }
        (Some(_), None) => Err(Error::input(
            "--rows is for a flow with a for each NAME in rows. To run a flow once for each row, use wend batch",
        )),
        (None, _) if reading.is_given() => {
            Err(Error::input("--sheet, --encoding, --locale and --hidden say how to read --rows, which is not given"))
        }
        (None, _) => Ok(run),
    }
}

pub async fn demo(output: OutputArguments, settings: Result<Settings, Error>) -> ExitCode {
    let unpacked = private::temporary_folder("wend-demo-").tempdir().and_then(|folder| {
        DEMO.iter().try_for_each(|(name, text)| private::write(&folder.path().join(name), text.as_bytes()))?;
        Ok(folder)
    });
    match unpacked {
        Ok(folder) => {
            let task = folder.path().join(DEMO[0].0).to_string_lossy().into_owned();
            run(&RunArguments { task: Some(task), output, ..RunArguments::default() }, settings).await
        }
        Err(error) => terminal::fail(&Error::failed(format!("could not unpack the example: {error}. Check TMPDIR"))),
    }
}

pub fn check(paths: &[PathBuf]) -> Result<ExitCode, Error> {
    let mut status = ExitCode::SUCCESS;
    for file in &flow_files::under(paths, |_| true)? {
        match Flow::load(file) {
            Ok(flow) => {
                let mut needs: Vec<_> = flow.required_inputs().iter().map(|name| format!("--set {name}")).collect();
                needs.extend(flow.row_inputs().map(|columns| format!("--rows with {}", columns.join(", "))));
                needs.extend(flow.needs_model().then(|| "a model".into()));
                let needs = if needs.is_empty() { String::new() } else { format!("; needs {}", needs.join(", ")) };
                let steps = count(flow.step_count(), "step");
                let _ = terminal::result(&format!("{}: ok, {steps}{needs}", file.display()));
            }
            Err(error) => status = terminal::fail(&error),
        }
    }
    Ok(status)
}
