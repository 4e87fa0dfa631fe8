//! The commands of browser-use-rs. Each is a call of one of its tools, by the operator.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::{Value, json};
use wend_agent::browser_use::{self, Contract, Request};
use wend_agent::{Error, Settings};

use super::daemon;
use super::tools::Tools;
use crate::raw_settings::RawSettings;
use crate::sessions::{self, Requester};
use crate::terminal;

#[derive(Subcommand)]
pub enum BrowserUseCommand {
    /// Print a page's state as JSON, with a screenshot
    #[command(after_help = "Example:\n  wend open https://shop.example")]
    Open { url: String },
    /// Print a page's state as JSON
    #[command(after_help = "Example:\n  wend state https://shop.example | jq -r .dom_state.text")]
    State {
        url: String,
        #[command(flatten)]
        picture: ScreenshotArguments,
    },
    /// Write a PNG of a page
    #[command(after_help = "Example:\n  wend screenshot https://shop.example shop.png")]
    Screenshot { url: String, output: PathBuf },
    /// Click the element with an index of the state, and print the state afterwards
    #[command(after_help = "Example:\n  wend click https://shop.example 3")]
    Click { url: String, index: u32 },
    /// Type into the element with an index of the state, and print the state afterwards
    #[command(after_help = "Example:\n  wend type https://shop.example 2 \"blue lamp\"")]
    Type {
        url: String,
        index: u32,
        #[arg(allow_negative_numbers = true)]
        text: String,
        /// Replace what the field holds (the default)
        #[arg(long, overrides_with = "no_clear")]
        clear: bool,
        /// Add to what the field holds
        #[arg(long)]
        no_clear: bool,
    },
    /// Scroll a page, and print the state afterwards
    #[command(after_help = "Example:\n  wend scroll https://shop.example --pages 2.5")]
    Scroll {
        url: String,
        /// How far, in heights of the viewport
        #[arg(long, default_value_t = 1.0, value_parser = distance)]
        pages: f64,
        /// Scroll down (the default)
        #[arg(long, overrides_with = "up")]
        down: bool,
        /// Scroll up
        #[arg(long)]
        up: bool,
    },
    /// Run a JSON array of actions, and print their results and the state
    #[command(after_help = "Example:\n  wend actions https://shop.example search.json --no-screenshot")]
    Actions {
        url: String,
        file: PathBuf,
        #[command(flatten)]
        picture: ScreenshotArguments,
    },
    /// Repeat an agent's history with no model
    #[command(after_help = "Example:\n  wend replay https://shop.example history.json")]
    Replay { url: String, file: PathBuf },
    /// Start, use, list and stop the sessions that outlive a command
    #[command(subcommand, after_help = "Example:\n  wend session list")]
    Session(SessionCommand),
    /// Print a JSON Schema
    #[command(after_help = "Example:\n  wend schema action")]
    Schema {
        #[arg(value_parser = terminal::one_of::<Contract>())]
        contract: Contract,
    },
    /// Print the five tools of mcp-stdio, with their schemas
    #[command(after_help = "Example:\n  wend mcp-tools | jq -r '.[].name'")]
    McpTools,
    /// Serve browser-use-rs's five tools over MCP. For new work, see wend mcp
    #[command(after_help = "Example:\n  wend mcp-stdio --allow-host localhost:3000")]
    McpStdio,
    /// Serve browser-use-rs's five tools on a port
    #[command(after_help = "Example:\n  wend daemon --transport http --ready-file /tmp/wend.ready")]
    Daemon(daemon::Arguments),
    /// Print the commit of browser-use that wend is compatible with
    #[command(long_flag = "version-target", after_help = "Example:\n  wend version-target")]
    VersionTarget,
}

impl BrowserUseCommand {
    pub fn hosts_session(&self) -> bool {
        matches!(self, Self::Session(SessionCommand::Serve { .. }))
    }
}

#[derive(Subcommand)]
pub enum SessionCommand {
    /// Start a session on a page. It runs until it is stopped
    #[command(after_help = "Example:\n  wend session start shop https://shop.example --allow write@shop.example")]
    Start {
        id: String,
        url: String,
        #[command(flatten)]
        picture: ScreenshotArguments,
    },
    /// Print a session's state
    #[command(after_help = "Example:\n  wend session state shop")]
    State {
        id: String,
        #[command(flatten)]
        picture: ScreenshotArguments,
    },
    /// Run a JSON array of actions in a session
    #[command(after_help = "Example:\n  wend session actions shop search.json")]
    Actions {
        id: String,
        file: PathBuf,
        #[command(flatten)]
        picture: ScreenshotArguments,
    },
    /// Repeat an agent's history in a session
    #[command(after_help = "Example:\n  wend session replay shop history.json")]
    Replay { id: String, file: PathBuf },
    /// Close a session's browser, and remove its folder
    #[command(after_help = "Example:\n  wend session stop shop")]
    Stop { id: String },
    /// Print each session's record
    #[command(after_help = "Example:\n  wend session list")]
    List,
    /// Remove the sessions whose process has gone
    #[command(after_help = "Example:\n  wend session cleanup")]
    Cleanup {
        id: Option<String>,
        /// Also stop those that are running, and remove those of which it is not known
        #[arg(long)]
        force: bool,
    },
    #[command(hide = true)]
    Serve { id: String },
}

#[derive(Args)]
pub struct ScreenshotArguments {
    /// Put a screenshot in the state (the default after actions)
    #[arg(long, overrides_with = "no_screenshot")]
    screenshot: bool,
    /// Leave it out
    #[arg(long)]
    no_screenshot: bool,
}

fn distance(text: &str) -> Result<f64, &'static str> {
    let pages = text.parse::<f64>().ok();
    pages.filter(|pages| pages.is_finite() && *pages >= 0.0).ok_or("write a number from 0, such as 1.5")
}

fn print(json: &Value) -> Result<(), Error> {
    terminal::result(&format!("{json:#}"))
}

pub async fn run(
    command: BrowserUseCommand,
    given: RawSettings,
    settings: Result<Settings, Error>,
) -> Result<(), Error> {
    let tools = || Tools::new(given, settings?);
    match command {
        BrowserUseCommand::VersionTarget => terminal::result(browser_use::VERSION_TARGET),
        BrowserUseCommand::McpTools => print(&browser_use::tools().into()),
        BrowserUseCommand::Schema { contract } => print(&contract.schema()),
        BrowserUseCommand::McpStdio => daemon::on_stdio(tools()?).await,
        BrowserUseCommand::Daemon(arguments) => daemon::run(&arguments, tools()?).await,
        BrowserUseCommand::Session(SessionCommand::Serve { id }) => sessions::host::run(&id).await,
        command => {
            let tools = tools()?;
            let result = terminal::until_interrupted(on_page(&tools, command)).await;
            tools.close().await;
            result.unwrap_or_else(|| Err(Error::failed("the command was stopped")))
        }
    }
}

/// Returns what the tool has to show, and the refusal that came with it.
async fn call(tools: &Tools, tool: &str, arguments: Value) -> Result<(Value, Result<(), Error>), Error> {
    let reply = tools.call(&format!("browser_use_{tool}"), arguments, Requester::operator()).await?;
    match (reply.error(), reply.value) {
        (Some(error), None) => Err(error),
        (error, content) => Ok((content.unwrap_or_default(), error.map_or(Ok(()), Err))),
    }
}

/// Reads the file as the argument `key`, and names it in any error.
fn with_file(mut arguments: Value, tool: &str, key: &str, file: &Path) -> Result<Value, Error> {
    arguments[key] = browser_use::read_json(file)?;
    let checked = Request::new(&format!("browser_use_{tool}"), &arguments);
    checked.map(|_| arguments).map_err(|error| Error::input(format!("{}: {error}", file.display())))
}

async fn on_page(tools: &Tools, command: BrowserUseCommand) -> Result<(), Error> {
    let state = async |url, screenshot| {
        Ok::<_, Error>(call(tools, "state", json!({ "url": url, "screenshot": screenshot })).await?.0["state"].take())
    };
    let (url, action) = match command {
        BrowserUseCommand::Open { url } => return print(&state(url, true).await?),
        BrowserUseCommand::State { url, picture } => return print(&state(url, picture.screenshot).await?),
        BrowserUseCommand::Screenshot { url, output } => {
            terminal::save_base64(&output, state(url, true).await?["screenshot"].as_str().unwrap_or_default())?;
            return terminal::result(&output.display().to_string());
        }
        BrowserUseCommand::Actions { url, file, picture } => {
            let arguments = json!({ "url": url, "screenshot": !picture.no_screenshot });
            let (content, refusal) = call(tools, "actions", with_file(arguments, "actions", "actions", &file)?).await?;
            return print(&content).and(refusal);
        }
        BrowserUseCommand::Replay { url, file } => {
            let (content, refusal) =
                call(tools, "replay", with_file(json!({ "url": url }), "replay", "history", &file)?).await?;
            return print(&content["replay"]).and(refusal);
        }
        BrowserUseCommand::Session(command) => return in_session(tools, command).await,
        BrowserUseCommand::Click { url, index } => (url, json!({ "click": { "index": index } })),
        BrowserUseCommand::Type { url, index, text, no_clear, .. } => {
            (url, json!({ "input": { "index": index, "text": text, "clear": !no_clear } }))
        }
        BrowserUseCommand::Scroll { url, pages, up, .. } => (url, json!({ "scroll": { "pages": pages, "down": !up } })),
        _ => unreachable!("the others open no page"),
    };
    let (content, refusal) = call(tools, "actions", json!({ "url": url, "actions": [action] })).await?;
    refusal?;
    let result = &content["results"][0];
    // The state alone would not say that the action had failed, or had changed nothing.
    if let Some(error) = result["error"].as_str() {
        return Err(Error::failed(error));
    }
    if let Some(content) = result["extracted_content"].as_str() {
        terminal::remark(content);
    }
    print(&content["state"])
}

async fn in_session(tools: &Tools, command: SessionCommand) -> Result<(), Error> {
    let (id, tool, arguments) = match command {
        SessionCommand::List => return print(&json!(tools.sessions.list())),
        SessionCommand::Stop { id } => return print(&json!(tools.sessions.stop(&id).await?)),
        SessionCommand::Cleanup { id, force } => {
            let cleaned = tools.sessions.clean_up(id.as_deref(), force).await?;
            return print(&json!({ "cleaned_sessions": cleaned, "sessions": tools.sessions.list() }));
        }
        SessionCommand::Start { id, url, picture } => {
            let arguments =
                json!({ "operation": "start", "session_id": id, "url": url, "screenshot": picture.screenshot });
            return print(&call(tools, "session", arguments).await?.0);
        }
        SessionCommand::State { id, picture } => {
            let arguments = json!({ "session_id": id, "screenshot": picture.screenshot });
            return print(&call(tools, "state", arguments).await?.0["state"]);
        }
        SessionCommand::Actions { id, file, picture } => {
            let arguments = json!({ "session_id": id, "screenshot": !picture.no_screenshot });
            (id, "actions", with_file(arguments, "actions", "actions", &file)?)
        }
        SessionCommand::Replay { id, file } => {
            let arguments = json!({ "session_id": id });
            (id, "replay", with_file(arguments, "replay", "history", &file)?)
        }
        SessionCommand::Serve { .. } => unreachable!("it is no call"),
    };
    let (mut content, refusal) = call(tools, tool, arguments).await?;
    if let Some(members) = content.as_object_mut() {
        members.shift_insert(0, "session".into(), json!(tools.sessions.record(&id)?));
    }
    print(&content).and(refusal)
}
