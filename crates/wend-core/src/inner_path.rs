//! Paths that stay inside a folder, such as the one to which a flow saves a download.

use crate::text::{Quoted, clip, is_control_or_bidi};

/// A variable's value as a part of one file name. It can neither add a folder nor leave one.
pub fn as_name(value: &str) -> String {
    let name = value.trim().replace(|c: char| is_control_or_bidi(c) || "/\\:*?\"<>|".contains(c), "_");
    let bare = name.trim_start_matches('.');
    "_".repeat(name.len() - bare.len()) + bare
}

/// The folders and the file name of a path. The error says why it is not that of a visible file inside the folder.
pub fn names_in(path: &str) -> Result<Vec<&str>, String> {
    let names: Vec<_> = path.strip_prefix("./").unwrap_or(path).split(['/', '\\']).collect();
    let has_drive = path.get(1..2) == Some(":");
    let why = if has_drive || path.starts_with(['/', '\\', '~']) || names.contains(&"..") {
        "leads out of the folder"
    } else if names.iter().any(|name| name.trim().is_empty() || name.starts_with('.')) {
        "has a name that is empty or hidden"
    } else {
        return Ok(names);
    };
    Err(format!("the path {} {why}. Write one like \"invoices/7.pdf\"", Quoted(&clip(path, 200))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_inside_whatever_a_variable_holds() {
        for value in ["../../x", "..", "/etc/x", "C:\\x", "a/b", " .profile", "a\nb"] {
            let name = as_name(value);
            assert_eq!(names_in(&format!("{name}/{name}")), Ok(vec![&*name, &*name]));
        }
        assert_eq!(as_name("2031/007 Zoë"), "2031_007 Zoë");
        assert_eq!(names_in("./in\\a.pdf"), Ok(vec!["in", "a.pdf"]));
        for path in ["", "/a", "../a", "a/../../b", "C:a", "\\\\host\\a", "~/a", "a/", "a//b", "a/.pdf", ".git/config"]
        {
            assert!(names_in(path).is_err(), "{path}");
        }
    }
}
