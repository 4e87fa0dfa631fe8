//! The `wend` command: thin adapters over `wend-agent`.

mod agent;
mod args;
mod ask;
mod audit;
mod batch;
mod compat;
mod demo;
mod doctor;
mod eval;
mod flags;
mod help;
mod install;
mod login;
mod mcp;
mod nexo;
mod raw_settings;
mod report;
mod rpc;
mod run;
mod sessions;
mod terminal;

use std::process::ExitCode;

use wend_agent::Error;
use wend_os::process::interrupted;

use crate::args::{Command, Evaluation, Parsed};
use crate::sessions::keep_alive;

fn main() -> ExitCode {
    wend_agent::isolate_parsers();
    let (parsed, given) = args::parse();
    terminal::start_logging();
    wend_os::process::prepare();
    // The work is waiting on pipes and sockets. One thread answers soonest, and keeps calls in the order they came.
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return terminal::fail(&Error::failed(error.to_string())),
    };
    let status = runtime.block_on(async {
        let command = match parsed {
            Parsed::Command(command) => *command,
            Parsed::Verb(matches) => return terminal::finish(sessions::verbs::run(&matches, given).await),
        };
        let settings = given.settings();
        if settings.as_ref().is_ok_and(keep_alive::is_wanted) {
            match command {
                Command::Run(_) | Command::Agent(_) | Command::Demo(_) => return keep_alive::delegate(),
                _ => {
                    tracing::warn!("keep-alive is for run, agent and demo. For a browser that stays, use wend -s NAME")
                }
            }
        }
        terminal::finish(match command {
            Command::Run(arguments) => return keep_alive::serve(run::run(&arguments, settings).await, given).await,
            Command::Agent(arguments) => return keep_alive::serve(agent::run(&arguments, settings).await, given).await,
            Command::Batch(arguments) => batch::run(&arguments, settings).await,
            Command::Worker(arguments) => batch::worker::run(&arguments, settings).await,
            Command::Report(arguments) => report::run(&arguments),
            Command::Check { files } => return run::check(&files),
            Command::Demo(output) => return keep_alive::serve(demo::run(output, settings).await, given).await,
            Command::Install => install::run(settings).await,
            Command::SafetyCheck(arguments) => audit::check(&arguments, settings),
            Command::Eval(evaluation) => match evaluation {
                Evaluation::Safety(arguments) => audit::eval(&arguments),
                Evaluation::Tasks(arguments) => eval::tasks(arguments, settings).await,
                Evaluation::Miniwob(arguments) => eval::miniwob(arguments, settings).await,
                Evaluation::Puzzles(arguments) => eval::puzzles(arguments, settings).await,
                Evaluation::Atlas { run } => eval::atlas(&run),
            },
            Command::Mcp(arguments) => mcp::serve(&arguments, settings).await,
            Command::Nexo(arguments) => nexo::run(&arguments, given, settings).await,
            Command::Doctor => doctor::run(settings).await,
            Command::Login { url } => login::run(&url, &given).await,
            Command::Skill => terminal::result(include_str!("skill.md").trim_end()),
            Command::Completions { shell } => help::completions(args::grammar(), shell),
            Command::BrowserUse(command) => compat::commands::run(command, given, settings).await,
        })
    });
    // A thread may still be blocked on standard input, or in a name lookup.
    runtime.shutdown_background();
    status
}
