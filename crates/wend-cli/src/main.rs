//! The `wend` command: thin adapters over `wend-agent`.

mod agent;
mod args;
mod ask;
mod audit;
mod batch;
mod compat;
mod eval;
mod flags;
mod flow_files;
mod help;
mod login;
mod mcp;
mod nexo;
mod raw_settings;
mod rpc;
mod run;
mod run_start;
mod sessions;
mod setup;
mod suite;
mod terminal;

use std::process::ExitCode;

use wend_agent::Error;
use wend_os::process::interrupted;

use crate::args::{Command, Evaluation};
use crate::raw_settings::RawSettings;
use crate::sessions::keep_alive;

fn main() -> ExitCode {
    wend_agent::isolate_parsers();
    let (command, given) = args::parse();
    terminal::start_logging(matches!(&command, Command::BrowserUse(own) if own.hosts_session()));
    wend_os::process::prepare();
    // The work is waiting on pipes and sockets. One thread answers soonest, and keeps calls in the order they came.
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return terminal::fail(&Error::failed(error.to_string())),
    };
    let status = runtime.block_on(dispatch(command, given)).unwrap_or_else(|error| terminal::fail(&error));
    // A thread may still be blocked on standard input, or in a name lookup.
    runtime.shutdown_background();
    status
}

/// A bad setting fails only the commands that use the settings.
async fn dispatch(command: Command, given: RawSettings) -> Result<ExitCode, Error> {
    // A verb leaves the settings to its session's process.
    if let Command::Verb(matches) = command {
        return sessions::verbs::run(&matches, given).await.map(|()| ExitCode::SUCCESS);
    }
    let settings = given.settings();
    if settings.as_ref().is_ok_and(keep_alive::is_wanted) {
        match command {
            Command::Run(_) | Command::Agent(_) | Command::Demo(_) => return Ok(keep_alive::delegate()),
            _ => tracing::warn!("keep-alive is for run, agent and demo. For a browser that stays, use wend -s NAME"),
        }
    }
    match command {
        Command::Run(arguments) => return keep_alive::serve(run::run(&arguments, settings).await, given).await,
        Command::Agent(arguments) => return keep_alive::serve(agent::run(&arguments, settings).await, given).await,
        Command::Demo(output) => return keep_alive::serve(run::demo(output, settings).await, given).await,
        Command::Check { paths } => return run::check(&paths),
        Command::Test(arguments) => return suite::run(&arguments, settings?).await,
        Command::Batch(arguments) => batch::run(&arguments, settings?).await?,
        Command::Worker(arguments) => batch::run_worker(&arguments, settings?).await?,
        Command::Report(arguments) => audit::report(&arguments)?,
        Command::Install => setup::install(settings?).await?,
        Command::SafetyCheck(arguments) => audit::check(&arguments, settings?)?,
        Command::Eval(Evaluation::Safety(arguments)) => audit::eval(&arguments)?,
        Command::Eval(Evaluation::Tasks(arguments)) => eval::tasks(arguments, settings?).await?,
        Command::Eval(Evaluation::Miniwob(arguments)) => eval::miniwob(arguments, settings?).await?,
        Command::Eval(Evaluation::Puzzles(arguments)) => eval::puzzles(arguments, settings?).await?,
        Command::Eval(Evaluation::Atlas { run }) => terminal::result(&format!("{:#}", wend_eval::atlas(&run)?))?,
        Command::Mcp(arguments) => mcp::serve(&arguments, settings?).await?,
        Command::Nexo(arguments) => nexo::run(&arguments, given, settings).await?,
        Command::Doctor => setup::doctor(settings?, given.has_flag("model")).await?,
        Command::Login { url } => login::run(&url, &given).await?,
        Command::Skill => terminal::result(include_str!("skill.md").trim_end())?,
        Command::Completions { shell } => help::completions(args::grammar(), shell)?,
        Command::BrowserUse(command) => compat::commands::run(command, given, settings).await?,
        Command::Verb(_) => unreachable!("a verb has been run above"),
    }
    Ok(ExitCode::SUCCESS)
}
