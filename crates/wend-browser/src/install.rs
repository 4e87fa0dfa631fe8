//! Fetching the stable headless shell from Chrome for Testing into a cache.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Response;
use reqwest::redirect::Policy;
use tokio::time::timeout;
use url::Url;
use wend_os::file::create_private;
use wend_os::{isolate, private};

use crate::unpack::{MAX_BYTES, Unpack};
use crate::{Error, Options, Result, web};

const VERSIONS: &str =
    "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json";
const STALL: Duration = Duration::from_secs(60);
const WORK: &str = ".unfinished";

/// Hears how many bytes have come, and of how many if that is known.
pub type Progress<'a> = &'a mut (dyn FnMut(u64, Option<u64>) + Send);

fn platform() -> Option<&'static str> {
    platform_of(std::env::consts::OS, std::env::consts::ARCH)
}

fn platform_of(system: &str, processor: &str) -> Option<&'static str> {
    match (system, processor) {
        ("linux", "x86_64") => Some("linux64"),
        ("linux", "aarch64") => Some("linux-arm64"),
        ("macos", "x86_64") => Some("mac-x64"),
        ("macos", "aarch64") => Some("mac-arm64"),
        ("windows", "x86_64") => Some("win64"),
        ("windows", "x86") => Some("win32"),
        _ => None,
    }
}

fn cache(options: &Options) -> Option<PathBuf> {
    let base = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|base| base.is_absolute());
    let usual = || Some(base.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("wend/chrome-for-testing"));
    options.browser_cache.clone().or_else(usual)
}

fn program(version_folder: &Path, platform: &str) -> PathBuf {
    let file = format!("chrome-headless-shell{}", std::env::consts::EXE_SUFFIX);
    version_folder.join(format!("chrome-headless-shell-{platform}")).join(file)
}

fn numbers(version: &str) -> Option<Vec<u32>> {
    version.split('.').map(|number| number.parse().ok()).collect()
}

/// The newest shell in the cache.
pub fn cached(options: &Options) -> Option<PathBuf> {
    let (folders, platform) = (fs::read_dir(cache(options)?).ok()?.flatten(), platform()?);
    let versions =
        folders.filter_map(|folder| Some((numbers(folder.file_name().to_str()?)?, program(&folder.path(), platform))));
    versions.filter(|(_, program)| program.is_file()).max().map(|(_, program)| program)
}

/// Installs a shell if the operator has asked for that and the cache has none. Any other browser serves if this fails.
pub async fn on_demand(options: &Options) {
    if !options.auto_download || cached(options).is_some() {
        return;
    }
    if !cfg!(feature = "auto-download") {
        return tracing::warn!("this wend was built without the feature auto-download. Run wend install");
    }
    let mut told = None;
    let mut progress = |have: u64, total: Option<u64>| {
        let quarter = total.map_or(0, |total| 4 * have / total.max(1));
        if told.replace(quarter) != Some(quarter) {
            tracing::warn!("downloading a browser: {}%", 25 * quarter);
        }
    };
    if let Err(error) = install(options, &mut progress).await {
        tracing::warn!("{error}");
    }
}

/// Gives the path of the current stable shell, which it fetches unless the cache has it.
pub async fn install(options: &Options, progress: Progress<'_>) -> Result<PathBuf> {
    fetch(options, progress).await.map_err(|why| Error::Io(format!("could not install a browser: {why}")))
}

async fn fetch(options: &Options, progress: Progress<'_>) -> std::result::Result<PathBuf, String> {
    let platform =
        platform().ok_or("Chrome for Testing has none for this system. Install Chromium from its packages")?;
    let cache = cache(options).ok_or("there is no home folder. Name a folder with --browser-cache")?;
    let unwritable =
        |error: io::Error| format!("{}: {error}. Name another folder with --browser-cache", cache.display());
    let list = options.browser_versions_url.clone().or(VERSIONS.parse().ok()).ok_or(VERSIONS)?;
    let (version, zip_url) = stable(&list, platform).await?;
    let folder = cache.join(version);

    // Whoever comes second waits, and then finds the work done.
    let lock = create_private(&cache).and_then(|()| private::create(&cache.join(".lock"))).map_err(unwritable)?;
    let locked = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock));
    let locked = timeout(10 * STALL, locked).await.map_err(|_| "another wend is still installing one")?;
    let _lock = locked.map_err(io::Error::other).flatten().map_err(unwritable)?;
    if program(&folder, platform).is_file() {
        return Ok(program(&folder, platform));
    }
    let _ = fs::remove_dir_all(cache.join(WORK));
    let work = private::temporary_folder(WORK).rand_bytes(0).tempdir_in(&cache).map_err(unwritable)?;
    let mut zip = private::draft(work.path()).map_err(unwritable)?;

    let mut answer = get(&zip_url).await?;
    let (mut have, total) = (0, answer.content_length());
    let cut_short = |why: String| format!("the download broke off ({why}). Try again");
    loop {
        progress(have, total);
        let chunk = timeout(STALL, answer.chunk()).await.map_err(|_| cut_short("nothing came for a minute".into()))?;
        let Some(chunk) = chunk.map_err(|error| cut_short(web::cause(error)))? else { break };
        have += chunk.len() as u64;
        if have > MAX_BYTES {
            return Err(format!("the download is larger than {} GB, so it is no browser", MAX_BYTES >> 30));
        }
        zip.write_all(&chunk).map_err(unwritable)?;
    }
    let unpacked = work.path().join("unpacked");
    let done = isolate::parse(Unpack { zip: zip.path().into(), into: unpacked.clone().into() }, Vec::new()).await;
    let name = zip_url.path().rsplit('/').next().unwrap_or_default();
    done.map_err(|why| format!("the download {name} could not be unpacked: {why}. Nothing was installed"))?;
    if !program(&unpacked, platform).is_file() {
        return Err(format!("the download {name} holds no chrome-headless-shell"));
    }
    let _ = fs::remove_dir_all(&folder);
    fs::rename(unpacked, &folder).map_err(unwritable)?;
    Ok(program(&folder, platform))
}

async fn get(url: &Url) -> std::result::Result<Response, String> {
    let failed = |why: String| format!("{}: {why}. Check the network, or --browser-versions-url", web::origin(url));
    let request = web::client(url, Policy::default())?.get(url.clone()).send();
    let answer = timeout(STALL, request).await.map_err(|_| failed("no answer".into()))?;
    let answer = answer.map_err(|error| failed(web::cause(error)))?;
    match answer.status().as_u16() {
        // What is fetched will be run, and nothing but TLS vouches for it.
        200 if url.scheme() == "https" && answer.url().scheme() != "https" => {
            Err(failed("it redirects to http".into()))
        }
        200 => Ok(answer),
        status => Err(failed(format!("HTTP {status}"))),
    }
}

/// The stable version, and the address of its zip.
async fn stable(list: &Url, platform: &str) -> std::result::Result<(String, Url), String> {
    let versions = timeout(STALL, web::json(get(list).await?)).await.map_err(|error| error.to_string())?;
    let stable = versions.map_err(web::cause)?.pointer("/channels/Stable").cloned().unwrap_or_default();
    let downloads = stable["downloads"]["chrome-headless-shell"].as_array().into_iter().flatten();
    let url = downloads.filter(|download| download["platform"] == platform).find_map(|own| own["url"].as_str());
    let url = url.and_then(|url| list.join(url).ok()).filter(|url| url.scheme() == "https" || list.scheme() == "http");
    let version = stable["version"].as_str().filter(|version| numbers(version).is_some()).map(String::from);
    let advice = "Install Chromium from the system's packages";
    version
        .zip(url)
        .ok_or_else(|| format!("the list at {} has no stable shell for {platform}. {advice}", web::origin(list)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn linux_on_arm_has_a_shell_of_its_own() {
        let path = platform_of("linux", "aarch64").map(|platform| program(Path::new("153.0.1.2"), platform));
        assert!(path.unwrap().starts_with("153.0.1.2/chrome-headless-shell-linux-arm64"));
        assert_eq!(platform_of("linux", "riscv64"), None);
    }
}
