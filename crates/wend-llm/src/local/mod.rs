//! The `local` provider: a model on this machine, served by llama.cpp.

mod download;
mod hub;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::hub::Repository;
use crate::endpoint::Endpoint;
use crate::error::misconfigured;
use crate::llama_server::{Server, ServerConfig};
use crate::provider::is_file_name;
use crate::sampling::CONTEXT_SIZE;
use crate::{Choice, Environment, Error};

const HOSTED: &str = "For a hosted model, set its provider's key, such as OPENAI_API_KEY or ANTHROPIC_API_KEY. For a server of your own, pass --base-url";
const INSTALL: &str = "Install llama.cpp (`brew install llama.cpp`, or `conda install -c conda-forge llama.cpp`), or name the program with WEND_LLAMA_SERVER";

/// An operator who named no provider may not know that `local` was the fallback, so the error says so.
fn with_hint(endpoint: &Endpoint, message: String) -> Error {
    Error::Configuration(if endpoint.was_named { message } else { format!("{message}. {HOSTED}") })
}

pub(crate) fn program(choice: &Choice, endpoint: &Endpoint) -> Result<PathBuf, Error> {
    match &choice.llama_server {
        Some(named) => {
            which::which(named).or_else(|_| misconfigured(format!("{} is not a program. {INSTALL}", named.display())))
        }
        None => which::which("llama-server")
            .map_err(|_| with_hint(endpoint, format!("a local model needs llama-server. {INSTALL}"))),
    }
}

/// The server for this model, which is fetched and started if need be.
pub async fn serve(endpoint: &Endpoint, choice: &Choice, environment: Environment<'_>) -> Result<Arc<Server>, Error> {
    let with_hint = |message| with_hint(endpoint, message);
    let written = endpoint.model.as_str();
    let is_file = is_file_name(written) || Path::new(written).is_file();
    let repository = Repository::parse(written).filter(|_| !is_file);
    if repository.is_none() && !is_file {
        return Err(with_hint(format!(
            "a local model is a GGUF file or a Hugging Face OWNER/REPO[:QUANT], and {written:?} is neither"
        )));
    }
    let program = program(choice, endpoint)?;
    let mut running = choice.servers.0.lock().await;
    let (name, model, projector) = match repository {
        Some(repository) => {
            let files = repository.fetch(&choice.cache, endpoint.was_named, environment).await;
            let (model, projector) =
                files.map_err(|error| if let Error::Configuration(why) = error { with_hint(why) } else { error })?;
            (written.to_owned(), model, projector)
        }
        None => {
            let path = wend_os::from_home(written);
            (path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), path, None)
        }
    };
    let projector = projector.or_else(|| choice.mmproj.clone());
    check_gguf(&model)?;
    if let Some(projector) = &projector {
        check_gguf(projector)?;
    }
    let config =
        ServerConfig { program, model, projector, context_size: choice.sampling.context_size.unwrap_or(CONTEXT_SIZE) };
    running.retain(|server| server.exit_error().is_none());
    if let Some(server) = running.iter().find(|server| server.config == config) {
        return Ok(server.clone());
    }
    let server = Arc::new(Server::start(name, config).await?);
    running.push(server.clone());
    Ok(server)
}

fn check_gguf(path: &Path) -> Result<(), Error> {
    let mut start = Vec::new();
    match std::fs::File::open(path).and_then(|file| file.take(4).read_to_end(&mut start)) {
        Ok(_) if start == b"GGUF" => Ok(()),
        Ok(_) => misconfigured(format!("{} is not a GGUF file. Download it again", path.display())),
        Err(error) => misconfigured(format!("could not read {}: {error}", path.display())),
    }
}
