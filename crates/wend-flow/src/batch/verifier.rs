//! The flow of `--verify`, and how it fits the flow of its batch.

use tokio::sync::OnceCell;
use wend_core::flow::Control;

use crate::flow::Flow;

/// The names of the loops of the two flows.
#[derive(Debug, Clone, Default)]
pub struct Loops {
    /// The outermost loops of the batch's flow, in their order.
    pub outermost: Vec<String>,
    /// The loops that both flows have.
    pub mirrored: Vec<String>,
}

/// The flow of `--verify`, with what has been learned of it.
pub struct Verifier {
    pub flow: Flow,
    pub loops: Loops,
    /// The flow has a `fail` line, and so says for itself when a record is absent.
    pub has_fail: bool,
    /// The flow has passed for a record that cannot exist.
    pub finds_anything: OnceCell<bool>,
}

impl Verifier {
    pub fn new(flow: Flow, verified: &Flow) -> Self {
        let is_shared = |name: &&str| !name.is_empty() && verified.loop_names().any(|own| own == *name);
        let loops = Loops {
            outermost: verified.outermost_loops().into_iter().map(|(_, name)| name.into()).collect(),
            mirrored: flow.loop_names().filter(is_shared).map(Into::into).collect(),
        };
        let has_fail = flow.steps.lines.iter().any(|line| matches!(line.control(), Some(Control::Fail(_))));
        Self { flow, loops, has_fail, finds_anything: OnceCell::new() }
    }
}
