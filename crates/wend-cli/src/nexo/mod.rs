//! `wend nexo`: a browser plugin for the nexo daemon, under its plugin contract 1.10.

mod agents;
mod allow_list;
mod config;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use wend_agent::{Error, Settings};

use self::agents::Agents;
use self::config::Config;
use self::tools::Invocation;
use crate::raw_settings::RawSettings;
use crate::rpc::{self, Call, RpcError, ServerOptions};
use crate::terminal;

/// Under this name the binary is the plugin, and needs no subcommand.
pub const PROGRAM: &str = "nexo-plugin-browser";
/// The host waits a second after `shutdown`. A browser that is slower than this ends when its pipe closes.
const CLOSING: Duration = Duration::from_millis(550);

#[derive(clap::Args)]
pub struct Arguments {
    /// Print nexo-plugin.toml, and exit
    #[arg(long)]
    print_manifest: bool,
}

/// The errors that the contract defines for a tool.
#[derive(Clone, Copy)]
enum ToolError {
    NotFound,
    Invalid,
    Failed,
    Unavailable,
    Denied,
}

impl ToolError {
    fn error(self, detail: impl std::fmt::Display) -> RpcError {
        let (code, lead) = match self {
            Self::NotFound => (-33401, "tool not found"),
            Self::Invalid => (-33402, "invalid argument"),
            Self::Failed => (-33403, "execution failed"),
            Self::Unavailable => (-33404, "unavailable"),
            Self::Denied => (-33405, "denied"),
        };
        RpcError::new(code, format!("{lead}: {detail}"))
    }
}

fn manifest() -> String {
    let tools: String = tools::all().iter().map(|tool| format!("  \"{}\",\n", tool.name)).collect();
    include_str!("manifest.toml").replace("VERSION", env!("CARGO_PKG_VERSION")).replace("TOOLS", &tools)
}

pub async fn run(arguments: &Arguments, given: RawSettings, settings: Result<Settings, Error>) -> Result<(), Error> {
    if arguments.print_manifest {
        return terminal::result(manifest().trim_end());
    }
    let (agents, (input, output)) = (Arc::new(Agents::new(Config::from_environment(given, settings?)?)), rpc::stdio());
    let options = ServerOptions { last_method: Some("shutdown"), ..ServerOptions::default() };
    tokio::select! {
        () = rpc::serve(input, output, options, |call| answer(agents.clone(), call)) => {}
        () = agents.evict_idle() => {}
        () = crate::interrupted() => {}
    }
    let _ = tokio::time::timeout(CLOSING, agents.close()).await;
    Ok(())
}

async fn answer(agents: Arc<Agents>, Call { method, params, .. }: Call) -> Result<Value, RpcError> {
    match method.as_str() {
        "initialize" => Ok(json!({
            "manifest": manifest().parse::<toml::Table>().map_err(|error| ToolError::Failed.error(error))?,
            "server_version": concat!("browser-", env!("CARGO_PKG_VERSION")),
            "tools": tools::listed(),
        })),
        "tool.invoke" => {
            let Some(name) = params["tool_name"].as_str().filter(|_| params["plugin_id"].is_string()) else {
                return Err(RpcError::new(rpc::INVALID_PARAMS, "tool.invoke needs plugin_id and tool_name"));
            };
            let invocation = Invocation::read(name, &params["args"])?;
            let id = agents::id(&params["agent_id"])?;
            agents.config.lock().allowed.admit(&params["agent_id"])?;
            agents.invoke(&id, invocation).await
        }
        "plugin.configure" => {
            let configured = agents.config.lock().configure(&params["value"]);
            configured.map(|()| json!({})).map_err(|problem| RpcError::new(rpc::INTERNAL_ERROR, problem))
        }
        "shutdown" => Ok(json!({ "ok": true })),
        _ => Err(RpcError::no_method(&method)),
    }
}
