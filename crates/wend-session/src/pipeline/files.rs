//! Steps that read or write files. Each path is checked before anything is clicked.

use std::path::PathBuf;

use wend_browser::{Element, Files, Kind, Op, PdfOptions, Scope, Settled};
use wend_core::matching::Purpose;
use wend_core::policy::Facts;
use wend_core::target::Target;
use wend_core::text::quoted_list;

use super::{Pipeline, if_reachable};
use crate::error::{Error, Result};
use crate::files::{self, ResolvedFile};
use crate::folder::{write_atomically, written_path};
use crate::output::Output;

impl<'a> Pipeline<'a> {
    pub(super) fn path(&self, written: &str) -> PathBuf {
        written_path(self.options.base.unwrap_or(&self.folders.output), written)
    }

    /// Checks the paths with the policy: as an upload if there is an `element`, and otherwise as file access.
    pub(super) async fn permit_paths(
        &mut self,
        paths: Vec<PathBuf>,
        element: Option<&Element>,
    ) -> Result<Vec<PathBuf>> {
        let url = self.page.frame_url(element);
        let facts = if element.is_some() { Facts::Upload { url, paths } } else { Facts::Files { url, paths } };
        Ok(match self.permit(facts).await?.into_action() {
            Facts::Files { paths, .. } | Facts::Upload { paths, .. } => paths,
            _ => Vec::new(),
        })
    }

    pub(super) async fn upload(&mut self, target: &Target, written: &[String]) -> Result<()> {
        let element = self.resolve(target, Purpose::Upload).await?;
        let paths = self.permit_paths(written.iter().map(|path| self.path(path)).collect(), Some(&element)).await?;
        if paths.is_empty() {
            return Err(Error::input("name at least one file to upload"));
        }
        if let Some(missing) = paths.iter().find(|path| !path.is_file()) {
            return Err(Error::failed(format!("there is no file {}", missing.display())));
        }
        let label = element.label.clone();
        let (field, info) = self.field(element.clone()).await?;
        let (to, takes_several) = if info.kind == Kind::File {
            (Files::Input(field), info.multiple)
        } else if label.role == "dropzone" {
            (Files::DropZone(element.clone()), true)
        } else {
            let chooser = self.click_on(&element).await?.chooser;
            chooser.map_or((Files::DropZone(element.clone()), true), |several| (Files::Chooser, several))
        };
        if paths.len() > 1 && !takes_several {
            return Err(Error::failed(format!("{label} takes one file at a time")));
        }
        let is_drop = matches!(to, Files::DropZone(_));
        element.watch_upload(&to).await?;
        let given = self.execute(Op::SetFiles { paths: paths.clone(), to }).await;
        match given {
            Err(error) if !(is_drop && error.browser().is_some_and(wend_browser::Error::may_pass)) => Err(error),
            Ok((_, settled)) if !is_drop || settled.dropped => self.confirm_upload(&element, &paths, &settled).await,
            _ => Err(Error::failed(format!(
                "{label} opened no file chooser and takes no dropped file, so nothing was uploaded"
            ))),
        }
    }

    async fn confirm_upload(&self, element: &Element, paths: &[PathBuf], settled: &Settled) -> Result<()> {
        if settled.has_reached_site() {
            return Ok(());
        }
        let names: Vec<_> = paths.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into())).collect();
        if if_reachable(element.kept_upload(&names).await)? != Some(false) {
            return Ok(());
        }
        Err(Error::failed(format!(
            "{} did not keep {}, and the page has not read, listed or sent it. It may want another type or size",
            element.label,
            quoted_list(&names, 5)
        )))
    }

    pub(super) async fn screenshot(&mut self, written: &str) -> Result<PathBuf> {
        let path = self.permit_paths(vec![self.path(&with_png_ending(written))], None).await?.remove(0);
        write_atomically(&path, &self.page.screenshot(Scope::Viewport, &[]).await?).map(|()| path)
    }

    fn managed(&self) -> Result<&'a files::Files> {
        self.folders.managed.ok_or_else(|| Error::failed("the session has no managed folder"))
    }

    /// Returns the managed folder and the file `name`, once the policy has allowed its path.
    pub(super) async fn permit_file(&mut self, name: &str) -> Result<(&'a files::Files, ResolvedFile)> {
        let files = self.managed()?;
        let file = files.resolve(name)?;
        self.permit_paths(vec![file.path().into()], None).await.map(|_| (files, file))
    }

    /// Without a name, the PDF is named after the page's title. It never replaces a file.
    pub(super) async fn save_pdf(&mut self, name: Option<&str>, options: &PdfOptions) -> Result<Output> {
        if !(0.1..=2.0).contains(&options.scale) {
            return Err(Error::input("the scale must be from 0.1 to 2"));
        }
        let name = match name.map(str::trim) {
            Some(name) if name.to_lowercase().ends_with(".pdf") => name.into(),
            Some(name) => format!("{name}.pdf"),
            None => {
                let title = self.page.context().tabs().await?.into_iter().find(|tab| tab.current).map(|tab| tab.title);
                files::pdf_name(&self.page.context().vault().redact(&title.unwrap_or_default()))
            }
        };
        let file = self.managed()?.resolve(&name)?;
        let path = self.permit_paths(vec![files::unused(file.path())], None).await?.remove(0);
        write_atomically(&path, &self.page.pdf(options).await?)?;
        Ok(Output::Saved { path, correction: file.correction() })
    }
}

/// Adds `.png` if it is missing, so that a screenshot can replace only another picture.
pub fn with_png_ending(path: &str) -> String {
    if path.to_lowercase().ends_with(".png") { path.into() } else { format!("{path}.png") }
}
