//! Whether this machine has what wend needs. Only the trial call to a model uses the network.

use std::ffi::OsStr;
use std::process::Stdio;
use std::time::Duration;

use wend_core::text::clip;

use crate::Wend;

const TIMEOUT: Duration = Duration::from_secs(30);
/// A language as fontconfig names it, its script, and the Debian package with a font for it.
const SCRIPTS: [(&str, &str, &str); 5] = [
    ("en", "Latin", "fonts-liberation"),
    ("zh-cn", "Chinese and Japanese", "fonts-noto-cjk"),
    ("ar", "Arabic", "fonts-noto-core"),
    ("hi", "Devanagari", "fonts-noto-core"),
    ("und-zsye", "emoji", "fonts-noto-color-emoji"),
];

/// The result of one check.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Finding {
    /// `state`, `browser`, `sandbox`, `fonts`, `ffmpeg`, `model` or `call`.
    pub subject: &'static str,
    /// Nothing needs mending.
    pub ok: bool,
    /// No page can be opened unless this check passes, or for `call`, no goal can be pursued.
    pub is_essential: bool,
    /// What was found, or what is wrong and how to mend it.
    pub text: String,
}

type Found = Result<String, String>;

/// What a program prints, if it succeeds.
async fn output_of(program: impl AsRef<OsStr>, arguments: &[&str]) -> Option<String> {
    let mut command = tokio::process::Command::new(program);
    let output = command.args(arguments).stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(TIMEOUT, output).await.ok()?.ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

impl Wend {
    /// Checks this machine under these settings. It starts the browser, and calls no model.
    pub async fn diagnose(&self) -> Vec<Finding> {
        let (browser, fonts, ffmpeg) = tokio::join!(self.try_browser(), fonts(), ffmpeg());
        let sandbox = (browser.is_ok() && !self.browser.options().is_attached()).then(|| ("sandbox", self.sandbox()));
        let model = self.settings.model.describe(&|name| std::env::var(name).ok());
        let model = model.map_err(|error| format!("{error}. Only goals need a model"));
        let finding = |(subject, found): (&'static str, Found)| Finding {
            subject,
            ok: found.is_ok(),
            is_essential: matches!(subject, "state" | "browser"),
            text: found.unwrap_or_else(|problem| problem),
        };
        let essential = [("state", self.try_state()), ("browser", browser)].into_iter();
        essential.chain(sandbox).chain([("fonts", fonts), ("ffmpeg", ffmpeg), ("model", model)]).map(finding).collect()
    }

    /// Makes one small call to the main model, with the system message and the schema of a goal. The provider bills it.
    pub async fn diagnose_model(&self) -> Finding {
        let found = crate::agent::probe(&mut self.session().core, &self.settings).await;
        Finding {
            subject: "call",
            ok: found.is_ok(),
            is_essential: true,
            text: found.unwrap_or_else(|problem| problem),
        }
    }

    fn try_state(&self) -> Found {
        let state = self.settings.state().map_err(|error| error.to_string())?;
        match wend_os::file::create_private(&state).and_then(|()| tempfile::tempfile_in(&state)) {
            Ok(_) => Ok(state.display().to_string()),
            Err(error) => {
                Err(format!("could not write in {}: {error}. Name another with --state-dir", state.display()))
            }
        }
    }

    async fn try_browser(&self) -> Found {
        if self.browser.options().is_attached() {
            return Ok("the settings name one to attach to, which was not tried".into());
        }
        let path = wend_browser::find_browser(self.browser.options()).map_err(|error| error.to_string())?;
        self.session().core.page().await.map_err(|error| error.to_string())?;
        // On Windows, that switch opens a window.
        let version = if cfg!(windows) { None } else { output_of(&path, &["--version"]).await };
        Ok(format!("{} starts. {}", path.display(), clip(&version.unwrap_or_default(), 60)).trim_end().into())
    }

    /// Checks the sandbox of a browser that has started.
    fn sandbox(&self) -> Found {
        if !self.browser.options().chromium_sandbox {
            Err("off, as the settings ask. Outside a container, leave out --no-chromium-sandbox".into())
        } else if wend_os::process::is_root() {
            Err("off, since Chromium has none as root. Run wend as another user".into())
        } else {
            Ok("on".into())
        }
    }
}

async fn fonts() -> Found {
    if !cfg!(target_os = "linux") {
        return Ok("the system's own".into());
    }
    let (mut scripts, mut packages) = (Vec::new(), Vec::new());
    for (language, script, package) in SCRIPTS {
        let listed = output_of("fc-list", &[&format!(":lang={language}"), "family"]).await;
        if listed.ok_or("not known, since fc-list is missing. Install fontconfig and fonts-liberation")?.is_empty() {
            scripts.push(script);
            packages.push(package);
        }
    }
    packages.dedup();
    if scripts.is_empty() {
        return Ok(SCRIPTS.map(|(_, script, _)| script).join(", "));
    }
    let (scripts, packages) = (scripts.join(", "), packages.join(" "));
    Err(format!("none for {scripts}, which show as boxes in pictures. On Debian, install: {packages}"))
}

async fn ffmpeg() -> Found {
    let version = output_of("ffmpeg", &["-version"]).await;
    let version = version.ok_or("not on PATH, so a video is recorded as a GIF. Install ffmpeg for mp4 and webm")?;
    Ok(version.split_whitespace().take(3).collect::<Vec<_>>().join(" "))
}
