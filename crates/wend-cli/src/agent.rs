//! `wend agent`, which prints browser-use's history.

use std::process::ExitCode;

use wend_agent::{Agent, Checkpoint, Ending, Error, Outcome, Run, Settings, Wend};

use crate::args::{AgentArguments, CheckpointArguments};
use crate::terminal;

impl CheckpointArguments {
    /// The agent of `--resume`, with `task` as its follow-up.
    pub fn resumed(&self, task: Option<&str>) -> Result<Option<Agent>, Error> {
        let Some(file) = &self.resume else { return Ok(None) };
        let agent = Agent::resume(Checkpoint::load(file)?)?;
        agent.control().resume();
        if let Some(task) = task {
            agent.control().add_new_task(task);
        }
        Ok(Some(agent))
    }

    /// A resumed run goes on writing the file that it came from, so that resuming twice does not do its steps twice.
    pub fn apply(&self, run: Run) -> Run {
        match self.checkpoint.as_ref().or(self.resume.as_ref()) {
            Some(file) => run.checkpoint_to(file),
            None => run,
        }
    }
}

pub async fn run(arguments: &AgentArguments, settings: Result<Settings, Error>) -> ExitCode {
    let (agent, outcome) = match pursue(arguments, settings).await {
        Ok(ran) => ran,
        Err(error) => return terminal::fail(&error),
    };
    let printed = match outcome.ending() {
        Some(_) => {
            terminal::print(&format!("{}\n", serde_json::to_string_pretty(&agent.history()).unwrap_or_default()))
        }
        None => Ok(()),
    };
    match (printed, outcome.error().filter(|_| outcome.ending() != Some(Ending::Done))) {
        (_, Some(error)) => terminal::fail_run(error, &outcome),
        (Err(error), None) => terminal::fail(&Error::failed(format!("could not write the history: {error}"))),
        (Ok(()), None) => ExitCode::SUCCESS,
    }
}

async fn pursue(arguments: &AgentArguments, settings: Result<Settings, Error>) -> Result<(Agent, Outcome), Error> {
    let AgentArguments { url, task, checkpoints, out } = arguments;
    let mut agent =
        checkpoints.resumed(task.as_deref())?.unwrap_or_else(|| Agent::new(task.clone().unwrap_or_default()));
    if let Some(url) = url {
        agent = agent.starting_at(url)?;
    }
    let mut agent = agent.accepting_dialogs().requiring_evidence(false);
    let wend = Wend::new(settings?)?;
    let mut session = out.as_ref().map_or_else(|| wend.session(), |folder| wend.session_in(folder));
    crate::ask::offer_questions(&mut session);
    let run = checkpoints.apply(Run::new()).on_progress(terminal::progress).stop_on(crate::interrupted());
    let outcome = agent.run(&mut session, run).await;
    crate::sessions::keep_alive::close_or_keep(wend, session).await;
    Ok((agent, outcome))
}
