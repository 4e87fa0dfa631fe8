//! The `local` provider: a model on this machine, served by llama.cpp.

mod download;
mod hub;
mod server;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use server::Server;
use tokio::sync::Mutex;

use self::hub::Repository;
use self::server::Plan;
use crate::endpoint::Endpoint;
use crate::error::misconfigured;
use crate::sampling::CONTEXT_SIZE;
use crate::{Choice, Environment, Error};

const HOSTED: &str = "For a hosted model, set its provider's key, such as OPENAI_API_KEY or ANTHROPIC_API_KEY. For a server of your own, pass --base-url";
const INSTALL: &str = "Install llama.cpp (`brew install llama.cpp`, or `conda install -c conda-forge llama.cpp`), or name the program with WEND_LLAMA_SERVER";

/// The servers that run, one for each model.
#[derive(Debug, Clone, Default)]
pub struct Servers(Arc<Mutex<Vec<Arc<Server>>>>);

pub fn is_file_name(model: &str) -> bool {
    model.to_lowercase().ends_with(".gguf")
}

/// Who named no provider may not know that `local` is what was left.
fn advised(endpoint: &Endpoint, message: String) -> Error {
    Error::Configuration(if endpoint.was_named { message } else { format!("{message}. {HOSTED}") })
}

pub(crate) fn program(choice: &Choice, endpoint: &Endpoint) -> Result<PathBuf, Error> {
    match &choice.llama_server {
        Some(named) => {
            which::which(named).or_else(|_| misconfigured(format!("{} is not a program. {INSTALL}", named.display())))
        }
        None => which::which("llama-server")
            .map_err(|_| advised(endpoint, format!("a local model needs llama-server. {INSTALL}"))),
    }
}

impl Servers {
    /// The server for this model, which is fetched and started if need be.
    pub(crate) async fn serving(
        &self,
        endpoint: &Endpoint,
        choice: &Choice,
        environment: Environment<'_>,
    ) -> Result<Arc<Server>, Error> {
        let advised = |message| advised(endpoint, message);
        let written = endpoint.model.as_str();
        let is_file = is_file_name(written) || Path::new(written).is_file();
        let repository = Repository::parse(written).filter(|_| !is_file);
        if repository.is_none() && !is_file {
            return Err(advised(format!(
                "a local model is a GGUF file or a Hugging Face OWNER/REPO[:QUANT], and {written:?} is neither"
            )));
        }
        let program = program(choice, endpoint)?;
        let mut running = self.0.lock().await;
        let (name, model, projector) = match repository {
            Some(repository) => {
                let files = repository.fetch(&choice.cache, endpoint.was_named, environment).await;
                let (model, projector) =
                    files.map_err(|error| if let Error::Configuration(why) = error { advised(why) } else { error })?;
                (written.to_owned(), model, projector)
            }
            None => {
                let path = wend_os::from_home(written);
                (path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), path, choice.mmproj.clone())
            }
        };
        let projector = projector.or_else(|| choice.mmproj.clone());
        std::iter::once(&model).chain(&projector).try_for_each(|path| check_gguf(path))?;
        let plan =
            Plan { program, model, projector, context_size: choice.sampling.context_size.unwrap_or(CONTEXT_SIZE) };
        running.retain(|server| server.death().is_none());
        if let Some(server) = running.iter().find(|server| server.plan == plan) {
            return Ok(server.clone());
        }
        let server = Arc::new(Server::start(name, plan).await?);
        running.push(server.clone());
        Ok(server)
    }
}

fn check_gguf(path: &Path) -> Result<(), Error> {
    let mut start = Vec::new();
    match std::fs::File::open(path).and_then(|file| file.take(4).read_to_end(&mut start)) {
        Ok(_) if start == b"GGUF" => Ok(()),
        Ok(_) => misconfigured(format!("{} is not a GGUF file. Download it again", path.display())),
        Err(error) => misconfigured(format!("could not read {}: {error}", path.display())),
    }
}
