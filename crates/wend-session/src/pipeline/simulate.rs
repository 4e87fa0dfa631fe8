//! Steps that change what a page finds around it: its device, and the answers to its requests.

use wend_browser::Op;
use wend_core::emulation::Changes;
use wend_core::mock::{MockAnswer, MockPattern};
use wend_core::text::count;

use super::Pipeline;
use crate::error::{Error, Result};

impl Pipeline<'_> {
    pub(super) async fn emulate(&mut self, changes: Changes<'_>) -> Result<()> {
        let context = self.page.context();
        let old = context.emulation();
        let new = old.clone().with(changes).map_err(Error::input)?;
        // The conditions of an attached browser's network hold the policy's rules for sockets.
        if new.offline && context.options().is_attached() {
            return Err(Error::input("an attached browser cannot go offline. Use: mock \"*\" abort"));
        }
        self.perform(Op::Emulate(Box::new(new.clone()))).await?;
        let may_be_stale = old.device != new.device || old.locale != new.locale;
        let note = if may_be_stale { ". Reload if the site chooses as it loads" } else { "" };
        self.remark(format!("Emulating {new}{note}"));
        Ok(())
    }

    pub(super) async fn mock(&mut self, url: &str, status: Option<u16>, body: Option<&str>, abort: bool) -> Result<()> {
        let pattern = MockPattern::new(url).map_err(Error::input)?;
        let answer = MockAnswer::new(status, body, abort).map_err(Error::input)?;
        let size = body.map(|body| format!(" with {}", count(body.len(), "byte"))).unwrap_or_default();
        let remark = format!("Mocking {pattern} from now on: {answer}{size}");
        let mocks = self.page.context().mocks();
        mocks.add(self.permit(mocks.prepare(pattern, answer)).await?).await?;
        self.remark(remark);
        Ok(())
    }

    pub(super) fn clear_mocks(&mut self, url: &str) -> Result<()> {
        let pattern = MockPattern::new(url).map_err(Error::input)?;
        let (cleared, left) = self.page.context().mocks().clear(&pattern);
        let left: Vec<_> = left.iter().map(ToString::to_string).collect();
        let rest = if left.is_empty() { String::new() } else { format!(". Still mocked: {}", left.join(", ")) };
        if cleared == 0 && !left.is_empty() {
            return Err(Error::input(format!("no mock is {pattern}, and \"*\" clears all{rest}")));
        }
        self.remark(format!("Cleared {}{rest}", count(cleared, "mock")));
        Ok(())
    }
}
