//! Finding a model's files on Hugging Face, and keeping them.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use url::Url;

use super::download::{RemoteFile, download, size};
use crate::choice::variable;
use crate::error::misconfigured;
use crate::provider::is_file_name;
use crate::{Environment, Error, http};

const USUAL_QUANT: &str = "q4_k_m";

/// `OWNER/NAME[:QUANT]`.
pub struct Repository<'a> {
    owner: &'a str,
    name: &'a str,
    quant: Option<String>,
}

impl<'a> Repository<'a> {
    pub fn parse(written: &'a str) -> Option<Self> {
        let (path, quant) = written.split_once(':').map_or((written, None), |(path, quant)| (path, Some(quant)));
        let (owner, name) = path.split_once('/')?;
        let is_valid = [owner, name].into_iter().chain(quant).all(is_plain_name);
        is_valid.then(|| Self { owner, name, quant: quant.map(str::to_lowercase) })
    }

    /// The model and its projector. They are downloaded once, and the operator is asked first unless `is_wanted`.
    pub async fn fetch(
        &self,
        cache: &Path,
        is_wanted: bool,
        environment: Environment<'_>,
    ) -> Result<(PathBuf, Option<PathBuf>), Error> {
        let parent = cache.join("models").join(self.owner).join(self.name);
        let quant = self.quant.as_deref().unwrap_or("default");
        let folder = parent.join(quant);
        let unfinished = parent.join(format!(".{quant}"));
        let io = |error: io::Error| Error::Server(format!("could not keep the model in {}: {error}", parent.display()));
        if !folder.exists() {
            // If nobody can confirm the download, the hub is not contacted at all.
            let can_ask = io::stdin().is_terminal() && io::stderr().is_terminal();
            if !is_wanted && !can_ask {
                return misconfigured(format!("{self} has not been downloaded. Pass --provider local to download it"));
            }
            let hub = Hub::new(environment)?;
            let files = self.choose(hub.list(self).await?)?;
            let total = size(files.iter().map(|file| file.bytes).sum());
            if !is_wanted && !confirm(format!("Download the local model {self} ({total})? [y/N] ")).await {
                return misconfigured(format!("{self} was not downloaded"));
            }
            wend_os::file::create_private(&unfinished).map_err(io)?;
            let lock = File::open(&unfinished).map_err(io)?;
            lock.try_lock().map_err(|_| Error::Server(format!("another wend is downloading {self}. Wait for it")))?;
            let _ = writeln!(io::stderr(), "downloading {self} ({total}) to {}", folder.display());
            for file in &files {
                let request = hub.get(&[self.owner, self.name, "resolve", "main"], &file.path);
                let target = unfinished.join(file.path.rsplit('/').next().unwrap_or_default());
                let failed =
                    |why| Error::Server(format!("could not download {}: {why}. Run again to go on", file.path));
                download(request, file, &target).await.map_err(failed)?;
            }
            fs::rename(&unfinished, &folder).map_err(io)?;
        }
        let mut paths: Vec<_> = fs::read_dir(&folder).map_err(io)?.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| is_file_name(&path.to_string_lossy()));
        paths.sort();
        let (projectors, weights): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|path| is_projector(&path.file_name().unwrap_or_default().to_string_lossy()));
        match weights.into_iter().next() {
            Some(model) => Ok((model, projectors.into_iter().next())),
            None => misconfigured(format!("{} holds no model. Delete it, and run again", folder.display())),
        }
    }

    /// Every part of the wanted quantisation, and the smallest projector.
    fn choose(&self, files: Vec<RemoteFile>) -> Result<Vec<RemoteFile>, Error> {
        let (projectors, mut weights): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_projector(&file.path));
        let has =
            |file: &RemoteFile, quant: &str| file.path.to_lowercase().split(['-', '.', '/']).any(|word| word == quant);
        let wanted = weights.iter().find(|file| has(file, self.quant.as_deref().unwrap_or(USUAL_QUANT)));
        let Some(first) = wanted.or(weights.first().filter(|_| self.quant.is_none())) else {
            let names: Vec<_> = weights.iter().take(30).map(|file| file.path.as_str()).collect();
            let others = if names.is_empty() { "no GGUF file".into() } else { format!("only {}", names.join(", ")) };
            return misconfigured(format!("{}/{} has {others}", self.owner, self.name));
        };
        let set = without_part(&first.path).to_owned();
        weights.retain(|file| without_part(&file.path) == set);
        weights.extend(projectors.into_iter().min_by_key(|file| file.bytes));
        Ok(weights)
    }
}

impl std::fmt::Display for Repository<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)?;
        self.quant.as_ref().map_or(Ok(()), |quant| write!(f, ":{quant}"))
    }
}

/// Whether the name is safe as a part of a path and of a URL.
fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn is_projector(name: &str) -> bool {
    name.to_lowercase().contains("mmproj")
}

/// A large model comes in parts, named `…-00001-of-00003.gguf`.
fn without_part(path: &str) -> &str {
    path.rsplit_once("-of-").and_then(|(start, _)| start.rsplit_once('-')).map_or(path, |(start, _)| start)
}

async fn confirm(question: String) -> bool {
    let _ = write!(io::stderr(), "{question}");
    let response = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await;
    matches!(response, Ok(Some(Ok(line))) if matches!(line.trim().to_lowercase().as_str(), "y" | "yes"))
}

struct Hub {
    client: reqwest::Client,
    url: Url,
    token: Option<String>,
}

impl Hub {
    fn new(environment: Environment<'_>) -> Result<Self, Error> {
        let address = variable(environment, &["HF_ENDPOINT"]).unwrap_or_else(|| "https://huggingface.co".into());
        let Some(url) = Url::parse(&address).ok().filter(Url::has_host) else {
            return misconfigured("HF_ENDPOINT must look like https://huggingface.co");
        };
        let client = http::client(&url, http::Redirects::Follow)?;
        Ok(Self { client, url, token: variable(environment, &["HF_TOKEN"]) })
    }

    fn get(&self, segments: &[&str], path: &str) -> reqwest::RequestBuilder {
        let mut url = self.url.clone();
        if let Ok(mut all) = url.path_segments_mut() {
            all.pop_if_empty().extend(segments).extend(path.split('/'));
        }
        let request = self.client.get(url);
        if let Some(token) = &self.token { request.bearer_auth(token) } else { request }
    }

    async fn list(&self, repository: &Repository<'_>) -> Result<Vec<RemoteFile>, Error> {
        let Ok(mut request) = self.get(&["api", "models", repository.owner, repository.name, "tree"], "main").build()
        else {
            return misconfigured("HF_TOKEN holds a character that no token has. Copy it again");
        };
        request.url_mut().set_query(Some("recursive=true"));
        let request = reqwest::RequestBuilder::from_parts(self.client.clone(), request);
        let listed = http::json(request, Duration::from_secs(30)).await.map_err(|why| {
            Error::Server(format!(
                "could not list the files of {repository}: {why}. Check its name, and HF_TOKEN if it is gated"
            ))
        })?;
        let files = listed.as_array().into_iter().flatten().filter_map(|file| {
            let path = file["path"].as_str().filter(|path| is_file_name(path) && path.split('/').all(is_plain_name))?;
            Some(RemoteFile {
                path: path.into(),
                bytes: file["size"].as_u64()?,
                sha256: file["lfs"]["oid"].as_str().map(Into::into),
            })
        });
        Ok(files.collect())
    }
}
