//! What the agent loop and the tools need beside a session's steps.

use std::sync::Arc;

use wend_browser_use::actions::{ActionRunner, BrowserUseState};
use wend_session::StepRunner;

use crate::settings::Settings;

pub struct AgentContext {
    pub settings: Arc<Settings>,
    pub browser_use: BrowserUseState,
}

impl AgentContext {
    pub fn actions<'a, 's>(&'a mut self, runner: &'a mut StepRunner<'s>) -> ActionRunner<'a, 's> {
        ActionRunner { runner, state: &mut self.browser_use, settings: &self.settings.agent }
    }
}
