//! The command line.

use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::flags::{action_flags, browser_flags, every_flag, install_flags, pair, policy_flags};
use crate::raw_settings::RawSettings;
use crate::sessions::verbs;
use crate::{audit, compat, help, mcp};

#[derive(Parser)]
#[command(
    name = "wend",
    version,
    about = "The browser for AI agents",
    after_help = "Exit status: 0 done, 1 failed, 2 bad usage or input, 3 refused"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a flow, or have a model pursue a goal
    #[command(
        after_help = "Examples:\n  wend run orders.flow --set customer=Harbour > orders.csv\n  wend run \"Find the price of the blue lamp on shop.example\" --model gpt-6.2-sol"
    )]
    Run(RunArguments),
    /// Have a model pursue a task from a page, and print browser-use's history
    #[command(
        after_help = "Example:\n  wend agent https://shop.example \"Find the price of the blue lamp\" --model gpt-6.2-sol"
    )]
    Agent(AgentArguments),
    /// Serve the browser to your own agent, over MCP
    #[command(after_help = "Example:\n  wend mcp --allow-host localhost:3000\n  wend mcp --http 8931")]
    Mcp(mcp::Arguments),
    /// Run an example flow on its own site. Needs no model, key or network
    #[command(after_help = "Example:\n  wend demo --headed")]
    Demo(OutputArguments),
    /// Run a flow once for each row of a spreadsheet, and never twice
    #[command(after_help = "Example:\n  wend batch add-order.flow orders.xlsx --out monday --allow write@shop.example")]
    Batch(Box<crate::batch::Arguments>),
    /// Run the rows that wend batch --queue has submitted
    #[command(after_help = "Example:\n  wend worker --queue nats://queue.example:4222 --allow write@shop.example")]
    Worker(Box<crate::batch::WorkerArguments>),
    /// Write one page that shows where a run went wrong, or which rows of a batch need a person
    #[command(after_help = "Example:\n  wend report monday")]
    Report(audit::ReportArguments),
    /// Check flows for mistakes, without starting a browser
    #[command(after_help = "Example:\n  wend check orders.flow")]
    Check {
        /// Flows, and folders of them
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Run flows as tests, each in a fresh session
    #[command(after_help = "Example:\n  wend test tests --setup sign-in.flow --junit results.xml")]
    Test(crate::suite::Arguments),
    /// Sum up what the policy decided in a run, or decide it again
    #[command(after_help = "Example:\n  wend safety-check runs/monday --replay --allow write@shop.example")]
    SafetyCheck(audit::CheckArguments),
    /// Download a headless browser, for a machine that has none
    #[command(after_help = "Example:\n  wend install")]
    Install,
    /// Measure wend
    #[command(subcommand, after_help = "Example:\n  wend eval safety")]
    Eval(Evaluation),
    /// Be the browser plugin of a nexo daemon
    #[command(after_help = "Example:\n  wend nexo --print-manifest > nexo-plugin.toml")]
    Nexo(crate::nexo::Arguments),
    /// Check the browser, its sandbox, fonts, ffmpeg and the model, and say how to mend each
    #[command(
        after_help = "Examples:\n  wend doctor\n  wend doctor --model gpt-6.2-sol    # also makes one small call to that model"
    )]
    Doctor,
    /// Open a window in which you sign in, for later runs on the same profile
    #[command(after_help = "Example:\n  wend login https://shop.example --profile work\n  wend mcp --profile work")]
    Login { url: String },
    /// Print a short guide to wend for a coding agent
    #[command(after_help = "Example:\n  mkdir -p .claude/skills/wend && wend skill > .claude/skills/wend/SKILL.md")]
    Skill,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(wend completions bash)")]
    Completions { shell: clap_complete::Shell },
    #[command(flatten)]
    BrowserUse(compat::commands::BrowserUseCommand),
    /// A verb for the session that `-s` names.
    #[command(skip)]
    Verb(ArgMatches),
}

#[derive(Subcommand)]
pub enum Evaluation {
    /// Score the policy on attacks and their harmless look-alikes. Needs no browser
    #[command(after_help = "Example:\n  wend eval safety > score.json")]
    Safety(audit::EvalArguments),
    /// Score a model on your own goals
    #[command(after_help = "Example:\n  wend eval tasks suite.jsonl --model gpt-6.2-sol --out runs/first")]
    Tasks(crate::eval::TasksArguments),
    /// Score a model on MiniWoB++
    #[command(after_help = "Example:\n  wend eval miniwob --dir miniwob --model gpt-6.2-sol")]
    Miniwob(crate::eval::MiniWobArguments),
    /// Score a model on the Next-Gen CAPTCHAs benchmark, on a server that you host
    #[command(
        after_help = "Example:\n  wend eval puzzles --allow-host 127.0.0.1:7860 --puzzles Mirror:5 --model gpt-6.2-sol"
    )]
    Puzzles(crate::eval::PuzzlesArguments),
    /// Sort a run's failures by their cause, into atlas.json
    #[command(after_help = "Example:\n  wend eval atlas runs/first")]
    Atlas {
        /// The run's folder
        #[arg(value_name = "RUN_DIR")]
        run: PathBuf,
    },
}

#[derive(Args, Default)]
pub struct RunArguments {
    /// A file ending in .flow, or a goal in quotes
    #[arg(value_name = "FILE.flow|GOAL", required_unless_present = "resume")]
    pub task: Option<String>,
    /// Give {{NAME}} a value
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    pub set: Vec<(String, String)>,
    /// A spreadsheet with the rows for the flow's for each NAME in rows
    #[arg(long, value_name = "FILE")]
    pub rows: Option<PathBuf>,
    #[command(flatten)]
    pub reading: crate::batch::ReadArguments,
    /// A flow to run first, such as a sign-in. The run starts with a copy of its cookies and storage
    #[arg(long, value_name = "FILE.flow")]
    pub setup: Option<PathBuf>,
    /// After a goal, write the flow that repeats it. After a flow, write it with its repairs and a lock
    #[arg(long, value_name = "FILE.flow", value_parser = flow_file, conflicts_with = "resume")]
    pub save: Option<PathBuf>,
    /// Let the model repair a step of the flow that no longer resolves
    #[arg(long)]
    pub heal: bool,
    /// Take a screenshot after every step, for wend report
    #[arg(long)]
    pub screenshots: bool,
    #[command(flatten)]
    pub output: OutputArguments,
    #[command(flatten)]
    pub checkpoints: CheckpointArguments,
}

#[derive(Args)]
pub struct AgentArguments {
    /// The page to start on
    #[arg(required_unless_present = "resume")]
    pub url: Option<String>,
    /// What to do there
    #[arg(required_unless_present = "resume")]
    pub task: Option<String>,
    /// The run's folder (default: a new one under the state directory)
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub checkpoints: CheckpointArguments,
}

#[derive(Args, Default)]
pub struct CheckpointArguments {
    /// Save the agent to this file at each step
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// Go on from such a file. A goal or task beside it is a follow-up
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
}

#[derive(Args, Default)]
pub struct OutputArguments {
    /// The run's folder (default: a new one under the state directory)
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

/// Without that ending the file would be taken for a goal, once it had been moved.
fn flow_file(text: &str) -> Result<PathBuf, &'static str> {
    let is_flow = text.to_lowercase().ends_with(".flow") && !PathBuf::from(text).is_dir();
    is_flow.then(|| text.into()).ok_or("name a file that ends in .flow")
}

pub fn grammar() -> clap::Command {
    let wend = Cli::command()
        .args_override_self(true)
        .mut_subcommand("eval", |eval| {
            ["tasks", "miniwob", "puzzles"].iter().fold(eval, |eval, suite| eval.mut_subcommand(suite, every_flag))
        })
        .mut_subcommand("install", |install| install.defer(install_flags))
        .mut_subcommand("safety-check", policy_flags)
        .mut_subcommand("session", |session| session.mut_subcommands(action_flags))
        .mut_subcommands(|command| match command.get_name() {
            "open" | "state" | "screenshot" | "click" | "type" | "scroll" | "actions" | "replay" => {
                action_flags(command)
            }
            "run" | "test" | "agent" | "batch" | "worker" | "mcp-stdio" | "daemon" | "doctor" => every_flag(command),
            "mcp" | "demo" | "nexo" | "login" => browser_flags(command),
            _ => command,
        });
    let overview = help::overview(&wend);
    wend.help_template(overview)
}

/// Exits on bad usage. A bad setting is left for the command to report in its own way.
pub fn parse() -> (Command, RawSettings) {
    let mut words: Vec<_> = std::env::args_os().collect();
    let is_plugin =
        words.first().is_some_and(|program| Path::new(program).file_stem() == Some(crate::nexo::PROGRAM.as_ref()));
    if is_plugin && words.get(1).is_none_or(|word| word != "nexo") {
        words.insert(1, "nexo".into());
    }
    if let Some(matches) = verbs::parse(&words) {
        let given = RawSettings::read(&matches);
        return (Command::Verb(matches), given);
    }
    let matches = grammar().get_matches_from(words);
    let command = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command;
    (command, RawSettings::read(&matches))
}
