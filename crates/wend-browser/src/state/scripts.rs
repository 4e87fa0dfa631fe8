//! Where a caller's script has run. It may have left a listener there, which would hear a secret being typed.

use std::collections::HashMap;

use url::{Origin, Url};

use super::{State, Tab};

/// For each origin, the number of the newest document at the time of its latest script.
#[derive(Default)]
pub struct ScriptRuns(HashMap<Origin, u64>);

impl State {
    /// A blank page has the origin of its opener.
    fn origin_of(&self, tab: &Tab) -> Option<Origin> {
        let own = Url::parse(&tab.main().url).ok().map(|url| url.origin()).filter(Origin::is_tuple);
        own.or_else(|| self.initiator_url(&tab.id).map(|url| url.origin()))
    }

    /// A script is about to run in the current tab.
    pub fn note_script(&mut self) {
        if let Some(origin) = self.tab().and_then(|tab| self.origin_of(tab)) {
            self.script_runs.0.insert(origin, self.last_document);
        }
    }

    /// Whether code of such a script may still be running at `origin`. It can reach every page of its origin that was
    /// open then, and it can open a popup or a `blob:` page that outlives them.
    pub fn may_run_script(&self, origin: &Origin) -> bool {
        if self.mocks.may_have_scripted(origin) {
            return true;
        }
        let Some(&newest) = self.script_runs.0.get(origin) else { return false };
        self.tabs.iter().any(|tab| {
            let (own, main) = (self.origin_of(tab), tab.main());
            let is_old = main.document.as_ref().is_none_or(|document| document.world.document <= newest);
            match own {
                Some(own) => own == *origin && (is_old || tab.opener.is_some() || !main.url.starts_with("http")),
                None => tab.opener.is_some(),
            }
        })
    }
}
