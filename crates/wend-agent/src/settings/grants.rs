//! Grants that come after the start: those for a running session, and those that a person wants kept.

use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};
use wend_session::error::{Error, Result};
use wend_session::folder::{read_text, resolved, write_atomically};
use wend_session::question::GrantStore;
use wend_session::trajectory::Granted;

use super::values::{Parsed, list, path, switch};
use super::{Setting, Settings};

impl Setting {
    /// Whether the setting is a grant, which a session can be given while it runs.
    pub fn is_grant(&self) -> bool {
        matches!(self.name, "allow" | "allow-host" | "available-file-path" | "dev")
    }
}

/// Reads one flag that is a grant.
pub(crate) fn parse_grants(name: &str, text: &str) -> Result<Vec<Granted>> {
    let grants: Parsed<Vec<_>> = match name {
        "allow" => list(text).map(|item| item.parse().map(|grant| Granted::Category { grant })).collect(),
        "allow-host" => list(text).map(|item| item.parse().map(|host| Granted::Host { host })).collect(),
        "available-file-path" => path(text).map(|path| vec![Granted::Path { path }]),
        "dev" => switch(text).map(|is_on| is_on.then_some(Granted::Dev).into_iter().collect()),
        _ => Err("this is no grant. Use --allow, --allow-host, --available-file-path or --dev".into()),
    };
    match grants {
        Ok(grants) if grants.is_empty() => Err(Error::input(format!("{name}: this grants nothing. Give it a value"))),
        grants => grants.map_err(|message| Error::input(format!("{name}: {message}"))),
    }
}

/// The user's config file, which need not exist yet.
pub(crate) struct ConfigFile(pub PathBuf);

impl GrantStore for ConfigFile {
    fn path(&self) -> &Path {
        &self.0
    }

    fn add(&self, setting: &str, value: &str) -> Result<()> {
        // What wend could not read again would stop every later command.
        Settings::default().set(setting, value)?;
        // A link to the file stays a link.
        let file = resolved(&self.0);
        let before = if file.exists() { read_text(&file)? } else { String::new() };
        let after = with_value(&before, setting, value).filter(|after| DeTable::parse(after).is_ok());
        let after = after.ok_or_else(|| Error::input(format!("{} is not valid TOML", file.display())))?;
        if let Some(folder) = file.parent() {
            wend_os::file::create_private(folder).map_err(|error| Error::io("make", folder, &error))?;
        }
        if after == before { Ok(()) } else { write_atomically(&file, after.as_bytes()) }
    }
}

/// Adds a value to the list under a top-level key. Every other byte of the text stays as it is.
fn with_value(text: &str, key: &str, value: &str) -> Option<String> {
    let (table, written) = (DeTable::parse(text).ok()?, toml::Value::from(value).to_string());
    let Some((_, present)) = table.get_ref().iter().find(|(own, _)| own.get_ref() == key) else {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let line = format!("{key} = [{written}]{newline}");
        // After a table's header, the key would be that table's.
        let has_table = text.lines().any(|line| line.trim_start().starts_with('['));
        let gap = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
        return Some(if has_table { format!("{line}{newline}{text}") } else { format!("{text}{gap}{line}") });
    };
    let is_it = |own: &DeValue<'_>| own.as_str() == Some(value);
    let insert = |at: usize, addition: String| format!("{}{addition}{}", &text[..at], &text[at..]);
    let span = present.span();
    Some(match present.get_ref() {
        DeValue::Array(items) if items.iter().any(|item| is_it(item.get_ref())) => text.into(),
        DeValue::Array(items) if items.is_empty() => insert(span.start + 1, written),
        // In front, the new value parts no item from the comment after it.
        DeValue::Array(_) => {
            let gap = if text[span.start + 1..].starts_with(char::is_whitespace) { "" } else { " " };
            insert(span.start + 1, format!("{written},{gap}"))
        }
        own if is_it(own) => text.into(),
        _ => format!("{}[{}, {written}]{}", &text[..span.start], &text[span.clone()], &text[span.end..]),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_joins_the_file_and_leaves_the_rest_as_it_is() {
        for (before, after) in [
            ("", "allow = [\"x\"]\n"),
            ("# Mine\nheaded = true", "# Mine\nheaded = true\nallow = [\"x\"]\n"),
            ("# Window\n[browser]\nallow = 'a'\n", "allow = [\"x\"]\n\n# Window\n[browser]\nallow = 'a'\n"),
            ("allow = 'a' # why\n", "allow = ['a', \"x\"] # why\n"),
            ("allow = [] # none\n", "allow = [\"x\"] # none\n"),
            ("allow = [\n  'a', # why\n]\n", "allow = [\"x\",\n  'a', # why\n]\n"),
            ("allow = ['a', 'x']", "allow = ['a', 'x']"),
        ] {
            assert_eq!(with_value(before, "allow", "x").as_deref(), Some(after));
        }
        assert_eq!(with_value("allow = [", "allow", "x"), None);
    }
}
