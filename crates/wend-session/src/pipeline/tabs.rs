//! Steps that act on a tab as a whole.

use wend_browser::{Op, TabInfo};
use wend_core::matching::least;
use wend_core::render::short_url;
use wend_core::report::Failure;
use wend_core::text::{Quoted, Tier, tier};

use super::Pipeline;
use crate::address;
use crate::error::{Error, Result};

impl Pipeline<'_> {
    pub(super) async fn open(&mut self, address: &str, new_tab: bool) -> Result<()> {
        let url = address::parse(address, self.options.base)?;
        let (_, settled) = self.execute(Op::Navigate { url: url.clone(), new_tab }).await?;
        let has_dialog = self.page.dialog().is_some();
        match self.page.error_status() {
            Some(status) if settled.arrived => {
                let message = format!("{} answered HTTP {status}", short_url(&self.page.url()));
                Err(Error::new(Failure::HttpStatus(status), message))
            }
            _ if !settled.arrived && self.page.is_fetching() && !has_dialog => {
                Err(self.page.abandon_navigation(url.as_str()).into())
            }
            _ if settled.arrived || settled.pending || !settled.downloaded.is_empty() || has_dialog => Ok(()),
            _ => Err(Error::failed(format!("{} brought no page, so the tab is where it was", short_url(url.as_str())))),
        }
    }

    pub(super) async fn answer_dialog(&mut self, accept: bool, text: Option<String>) -> Result<()> {
        self.page.expect_dialog(self.deadline).await;
        self.perform(Op::Answer { accept, text }).await
    }

    pub(super) async fn switch_tab(&mut self, wanted: &str) -> Result<()> {
        let tab = self.find_tab(Some(wanted)).await?;
        self.perform(Op::SwitchTab(tab.target_id)).await
    }

    pub(super) async fn close_tab(&mut self, wanted: Option<&str>) -> Result<()> {
        let tab = self.find_tab(wanted).await?;
        self.perform(Op::CloseTab(tab.target_id)).await
    }

    /// Finds a tab by id or title, or else the current tab. A tab that is still loading may get its title yet.
    async fn find_tab(&mut self, wanted: Option<&str>) -> Result<TabInfo> {
        loop {
            let tabs = self.page.context().tabs().await?;
            let rank = |tab: &TabInfo| match wanted {
                None => tab.current.then_some(Tier::Exact),
                Some(id) if [&tab.id, &tab.target_id].iter().any(|own| own.eq_ignore_ascii_case(id)) => {
                    Some(Tier::Exact)
                }
                Some(title) => tier(&tab.title, title),
            };
            let problem = match least(tabs.iter().filter_map(|tab| Some((rank(tab)?, tab))).collect()).as_slice() {
                [tab] => {
                    self.log.tab_title = Some(tab.title.clone());
                    return Ok(TabInfo::clone(tab));
                }
                [] if tokio::time::Instant::now() < self.deadline && self.page.dialog().is_none() => {
                    self.page.changed().await;
                    continue;
                }
                [] => "no tab is",
                _ => "several tabs are",
            };
            let list: String = tabs.iter().map(|tab| format!("\n  {tab}")).collect();
            let wanted = Quoted(wanted.unwrap_or_default());
            return Err(Error::failed(format!("{problem} called {wanted}. The tabs are:{list}")));
        }
    }
}
