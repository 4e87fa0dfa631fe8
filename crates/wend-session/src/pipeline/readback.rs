//! What to make of a step whose result is no longer in the element that it was given to.

use std::path::PathBuf;

use wend_browser::{Element, Obstacle, Settled};
use wend_core::declaration::Class;
use wend_core::matching::Purpose;
use wend_core::report::Notice;
use wend_core::target::Target;
use wend_core::text::quoted_list;
use wend_core::verb::Verb;

use super::{Pipeline, if_reachable};
use crate::error::{Error, Result};

impl Pipeline<'_> {
    pub(super) async fn confirm_upload(&self, element: &Element, paths: &[PathBuf], settled: &Settled) -> Result<()> {
        if settled.arrived || (settled.sent && settled.failed_status.is_none()) {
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

    /// A row that is ticked off may rightly leave its list, so a field that has gone is no error. It is said, though.
    pub(super) async fn mention_if_gone(&self, verb: &Verb) {
        let sets = verb.class() == Class::SetField;
        let Some((_, label)) = self.trace.found.first().filter(|_| sets) else { return };
        let is_read_back = !self.trace.set.is_empty() && !["checkbox", "radio", "switch"].contains(&&*label.role);
        let Some(reference) = label.reference.filter(|_| !is_read_back) else { return };
        if let Err(wend_browser::Error::Blocked { obstacle, .. }) =
            self.page.locate(&Target::Ref(reference), Purpose::Point).await
            && matches!(*obstacle, Obstacle::Gone)
        {
            self.page
                .context()
                .notify(Notice::Remark(format!("{label} has gone, so its value could not be read back")));
        }
    }
}
