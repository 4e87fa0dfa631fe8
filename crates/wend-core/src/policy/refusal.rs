//! A refusal: what was refused and why, and the one flag that permits it.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use url::Url;

use super::pattern::PathPattern;
use super::{Category, Grant, Site, SitePattern};
use crate::text::Quoted;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    pub category: Category,
    pub reason: String,
    /// The flag that lifts the refusal, or what to do instead where none does.
    pub remedy: String,
    /// A domain is refused for being among the prohibited ones, and not for being outside the allowed ones.
    #[serde(skip)]
    pub is_prohibited: bool,
    /// What that flag grants.
    #[serde(skip)]
    pub(super) permission: Option<Box<Permission>>,
    /// For a write, the flag's own grant, which names a path.
    #[serde(skip)]
    pub(super) narrowest: Option<Box<Permission>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Permission {
    Grant(Grant),
    Path(PathBuf),
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lead = if self.remedy.starts_with("--") { "To permit it: " } else { "" };
        write!(f, "refused ({}): {}. {lead}{}", self.category, self.reason, self.remedy)
    }
}

impl std::error::Error for Refusal {}

impl Refusal {
    pub(super) fn on(site: Option<&Site>, category: Category, reason: String) -> Self {
        // A site moves between http and https, but another port of a private host is another service.
        let pattern = site.map(|site| match site.port {
            80 | 443 if category != Category::PrivateNetwork => SitePattern::any_port(site),
            _ => site.clone().into(),
        });
        let grant = Grant { category, site: pattern, path: None };
        let remedy = format!("--allow {}", shell_word(&grant.to_string()));
        let permission = Some(Box::new(Permission::Grant(grant)));
        Self { category, reason, remedy, is_prohibited: false, permission, narrowest: None }
    }

    /// Refuses a write. The suggested flag permits writes to this path alone. A person's answer "for this site" still
    /// covers the whole site.
    pub(super) fn of_write(url: &Url, reason: String) -> Self {
        let mut refusal = Self::on(Site::of(url).as_ref(), Category::Write, reason);
        if let Some(Permission::Grant(grant @ Grant { site: Some(_), .. })) = refusal.permission.as_deref() {
            let narrowest = Grant { path: PathPattern::of_similar(url), ..grant.clone() };
            refusal.remedy = format!("--allow {}", shell_word(&narrowest.to_string()));
            refusal.narrowest = Some(Box::new(Permission::Grant(narrowest)));
        }
        refusal
    }

    pub(super) fn of_path(path: &Path) -> Self {
        let text = path.to_string_lossy();
        Self {
            category: Category::File,
            reason: format!("{} is outside the folders that wend may use", Quoted(&text)),
            remedy: format!("--available-file-path {}", shell_word(&text)),
            is_prohibited: false,
            permission: Some(Box::new(Permission::Path(path.into()))),
            narrowest: None,
        }
    }

    /// A refusal that neither `--allow` nor an answer lifts.
    pub(super) fn unconditional(category: Category, reason: String, remedy: impl Into<String>) -> Self {
        Self { category, reason, remedy: remedy.into(), is_prohibited: false, permission: None, narrowest: None }
    }

    /// Whether a person may be asked to lift the refusal.
    pub fn can_override(&self) -> bool {
        self.permission.is_some()
    }

    pub(super) fn permission_of_flag(&self) -> Option<&Permission> {
        self.narrowest.as_deref().or(self.permission.as_deref())
    }

    /// The name and the value of the setting that lifts the refusal, if that is fit to be kept for good: it names a
    /// site or a file, and reads back as itself from a list that commas part.
    pub fn lasting_setting(&self) -> Option<(&'static str, String)> {
        match self.permission_of_flag()? {
            Permission::Grant(grant) => {
                let text = grant.to_string();
                (grant.site.is_some() && !text.contains(',')).then_some(("allow", text))
            }
            Permission::Path(path) => Some(("available-file-path", path.to_str()?.into())),
        }
    }

    /// Where the answer "for this site" would lift the refusal.
    pub fn scope(&self) -> String {
        match self.permission.as_deref() {
            Some(Permission::Grant(Grant { site: Some(site), .. })) => format!("on {site}"),
            Some(Permission::Path(_)) => "for this path".into(),
            _ => "everywhere".into(),
        }
    }
}

/// Quotes a flag's value where a shell would otherwise read something into it.
pub(super) fn shell_word(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "@:./_-=".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''").replace(char::is_control, "?")) }
}
