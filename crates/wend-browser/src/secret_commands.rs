//! Getting secrets from the commands that the operator has named for them.

use std::time::Duration;

use wend_core::secret::{Fetched, MAX_SECRET_BYTES, Vault};

/// Time for a mail to arrive, or for a person to unlock their password manager.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(120);

/// Runs the secret's command, if it has one. The value is the first line that it prints. No error quotes the command or
/// its output, since either may hold the secret.
pub async fn fetch_secret(vault: &Vault, name: &str) -> Result<Option<Fetched>, String> {
    let Some(command) = vault.command_of(name) else { return Ok(None) };
    let failed = |why: &dyn std::fmt::Display| format!("the command of the secret {name} {why}. Try it by hand");
    let printed = wend_os::shell::first_line(command, MAX_SECRET_BYTES + 1, COMMAND_TIMEOUT).await;
    match std::str::from_utf8(&printed.map_err(|error| failed(&error))?) {
        Ok(value) if value.trim().is_empty() => Err(failed(&"printed nothing on its first line")),
        Ok(value) => vault.accept(name, value).map(Some),
        Err(_) => Err(failed(&"did not print UTF-8 text")),
    }
}
