//! The files that a local start page may reach. A flow or a goal may come from a stranger, so naming a file does not
//! grant it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Category, Decision, Policy, Refusal};
use crate::text::Quoted;

const WEB_PAGE_ENDINGS: [&str; 3] = ["html", "htm", "xhtml"];

/// A local start page. Its paths are canonical.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalStart {
    pub path: PathBuf,
    pub named_by: NamedBy,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NamedBy {
    /// The operator gave the page as a command's address argument.
    Operator,
    Flow {
        folder: PathBuf,
    },
    /// `folder` is the working directory.
    Goal {
        folder: PathBuf,
    },
}

fn is_hidden(path: &Path) -> bool {
    path.components().any(|part| part.as_os_str().as_encoded_bytes().starts_with(b"."))
}

fn is_web_page(path: &Path) -> bool {
    path.extension().is_some_and(|ending| WEB_PAGE_ENDINGS.iter().any(|own| ending.eq_ignore_ascii_case(own)))
}

/// The folder itself may be hidden. The root of a file system holds everything, and so counts as no folder.
fn is_visible_in(path: &Path, folder: &Path) -> bool {
    folder.parent().is_some() && path.strip_prefix(folder).is_ok_and(|inner| !is_hidden(inner))
}

impl LocalStart {
    /// The folder of the flow or the goal, if the start page is in it.
    fn own_folder(&self) -> Option<&Path> {
        match &self.named_by {
            NamedBy::Operator => None,
            NamedBy::Flow { folder } | NamedBy::Goal { folder } => is_visible_in(&self.path, folder).then_some(folder),
        }
    }

    /// Whoever runs a flow has put it beside the files that it is to work with.
    fn flow_folder(&self) -> Option<&Path> {
        self.own_folder().filter(|_| matches!(self.named_by, NamedBy::Flow { .. }))
    }

    fn is_granted(&self) -> bool {
        self.named_by == NamedBy::Operator
            || self.own_folder().is_some()
            || (is_web_page(&self.path) && !is_hidden(&self.path))
    }

    /// Whether `path` is in or under the start page's folder.
    fn is_beside(&self, path: &Path) -> bool {
        self.path.parent().is_some_and(|folder| is_visible_in(path, folder))
            && self.own_folder().is_none_or(|folder| path.starts_with(folder))
    }

    /// Whether `path` may open in a tab or a frame.
    fn opens(&self, path: &Path) -> bool {
        let is_readable = is_web_page(path) || self.flow_folder().is_some();
        self.is_granted() && (path == self.path || (self.is_beside(path) && is_readable))
    }

    /// Whether `path` may load as an image, a script, a style sheet or the like.
    fn loads(&self, path: &Path) -> bool {
        let is_with_flow = self.flow_folder().is_some_and(|folder| is_visible_in(path, folder));
        self.is_granted() && (path == self.path || self.is_beside(path) || is_with_flow)
    }
}

impl Policy {
    pub fn allow_local_start(&mut self, start: LocalStart) {
        self.local_starts.push(start);
    }

    pub(super) fn opens_local(&self, path: &Path) -> bool {
        // The session's downloads are among the granted paths, so the start page itself must lie in the same one.
        let is_granted_with = |start: &LocalStart| {
            self.paths.iter().any(|granted| start.path.starts_with(granted) && path.starts_with(granted))
        };
        self.local_starts.iter().any(|start| start.opens(path) || is_granted_with(start))
    }

    /// Why the local start pages do not grant this file. `None` if there are none.
    pub(super) fn why_not_local(&self, path: &Path) -> Option<String> {
        let start = self.local_starts.iter().rev().max_by_key(|start| start.path == path)?;
        let own = match &start.named_by {
            NamedBy::Operator => start.path.parent(),
            NamedBy::Flow { folder } | NamedBy::Goal { folder } => Some(folder.as_path()),
        };
        let inner = own.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
        let why = match &start.named_by {
            _ if is_hidden(inner) => "is hidden, or in a hidden folder",
            NamedBy::Flow { .. } if start.path == path => "is outside the flow's folder, and is no web page",
            NamedBy::Goal { .. } if start.path == path => "is outside the working directory, and is no web page",
            _ if start.is_beside(path) => "is a local file that is no web page",
            _ => "is outside the start page's folder",
        };
        Some(format!("{} {why}", Quoted(&path.to_string_lossy())))
    }

    pub(super) fn check_local_resource(&self, path: &Path) -> Decision {
        let is_allowed = self.local_starts.iter().any(|start| start.loads(path))
            || self.paths.iter().any(|allowed| path.starts_with(allowed))
            || [Category::Scheme, Category::File].into_iter().any(|category| self.allows(category, None));
        if is_allowed { Ok(()) } else { self.unless_waived(Refusal::of_path(path)) }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// Whether each path may be opened (`o`) and loaded (`l`).
    fn reach<const N: usize>(named_by: &NamedBy, start: &str, paths: [&str; N]) -> [&'static str; N] {
        let start = LocalStart { path: start.into(), named_by: named_by.clone() };
        paths.map(|path| match (start.opens(path.as_ref()), start.loads(path.as_ref())) {
            (true, true) => "ol",
            (true, false) => "o",
            (false, true) => "l",
            (false, false) => "",
        })
    }

    #[test]
    fn a_flow_reaches_its_own_folder_even_under_a_hidden_one() {
        let flow = NamedBy::Flow { folder: "/u/.ci/flows".into() };
        let paths = ["/u/.ci/flows/site/a.pdf", "/u/.ci/flows/app.js", "/u/.ci/flows/site/.env", "/u/.ci/a.html"];
        assert_eq!(reach(&flow, "/u/.ci/flows/site/index.html", paths), ["ol", "l", "", ""]);
        assert_eq!(reach(&flow, "/u/.ci/flows", ["/u/.ci/a.html"]), [""]);
        for start in ["/u/.ci/flows/.git/a.html", "/u/.ci/a.html", "/u/.ssh/id", "/etc/passwd", "/u"] {
            assert_eq!(reach(&flow, start, [start, "/u/a.html"]), ["", ""], "{start}");
        }
        assert_eq!(reach(&NamedBy::Flow { folder: "/".into() }, "/etc/passwd", ["/etc/passwd"]), [""]);
    }

    #[test]
    fn any_other_start_page_opens_only_the_web_pages_beside_it() {
        let paths = ["/u/b/next.HTML", "/u/tax.pdf", "/u/.config/a.html", "/v/a.html"];
        for named_by in
            [NamedBy::Flow { folder: "/f".into() }, NamedBy::Goal { folder: "/u".into() }, NamedBy::Operator]
        {
            assert_eq!(reach(&named_by, "/u/a.html", paths), ["ol", "l", "", ""]);
        }
        assert_eq!(reach(&NamedBy::Goal { folder: "/u".into() }, "/u/a.pdf", ["/u/a.pdf", "/u/b.pdf"]), ["ol", "l"]);
        assert_eq!(reach(&NamedBy::Operator, "/u/.a/b.txt", ["/u/.a/b.txt", "/u/.a/c.txt"]), ["ol", "l"]);
    }
}
