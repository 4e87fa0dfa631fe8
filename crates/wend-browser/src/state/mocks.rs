//! The mocks that a context has set. The gate answers by them.

use std::collections::HashSet;
use std::sync::Arc;

use url::{Origin, Url};
use wend_core::mock::{MockAnswer, MockPattern};
use wend_core::policy::{Checkable, Facts};

#[derive(Debug, Clone)]
pub struct Mock {
    pub pattern: MockPattern,
    pub answer: MockAnswer,
    pub facts: Facts,
}

impl Checkable for Mock {
    fn facts(&self) -> &Facts {
        &self.facts
    }
}

#[derive(Default)]
pub struct MockTable {
    /// The latest that matches a request answers it.
    pub mocks: Vec<Arc<Mock>>,
    /// The origins whose pages have been given a mock's text.
    pub scripted: HashSet<Origin>,
}

impl MockTable {
    pub fn find(&self, url: &Url) -> Option<Arc<Mock>> {
        self.mocks.iter().rfind(|mock| mock.pattern.matches(url)).cloned()
    }

    pub fn answers(&self, url: &str) -> bool {
        !self.mocks.is_empty() && Url::parse(url).is_ok_and(|url| self.find(&url).is_some())
    }

    pub fn may_have_scripted(&self, origin: &Origin) -> bool {
        self.scripted.contains(origin)
    }
}
