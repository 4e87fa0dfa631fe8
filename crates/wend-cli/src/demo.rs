//! `wend demo`: the example flow and its site, carried in the binary.

use std::io;
use std::path::Path;
use std::process::ExitCode;

use wend_agent::{Error, Settings};
use wend_os::private;

use crate::args::{OutputArguments, RunArguments};
use crate::{run, terminal};

macro_rules! examples {
    ($($name:literal),*) => { [$(($name, include_str!(concat!(env!("EXAMPLES"), "/", $name)))),*] };
}

const FILES: [(&str, &str); 4] = examples!["orders.flow", "site/index.html", "site/style.css", "site/orders.js"];

fn unpack(folder: &Path) -> io::Result<()> {
    FILES.iter().try_for_each(|(name, text)| private::write(&folder.join(name), text.as_bytes()))
}

pub async fn run(output: OutputArguments, settings: Result<Settings, Error>) -> ExitCode {
    let unpacked =
        private::temporary_folder("wend-demo-").tempdir().and_then(|folder| unpack(folder.path()).map(|()| folder));
    match unpacked {
        Ok(folder) => {
            let task = folder.path().join(FILES[0].0).to_string_lossy().into_owned();
            run::run(&RunArguments { task: Some(task), output, ..RunArguments::default() }, settings).await
        }
        Err(error) => terminal::fail(&Error::failed(format!("could not unpack the example: {error}. Check TMPDIR"))),
    }
}
