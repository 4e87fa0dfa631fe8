//! The whole of a tab in browser-use's order: one walk in each frame, put together.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::element::RawLabel;
use crate::observe::MAX_LOOKS;
use crate::script::{Call, FRAME_TIMEOUT, PAGE_TIMEOUT};
use crate::state::World;
use crate::{Context, Error, Markup, Result};

const UNMOVED: [f64; 6] = [1.0, 0.0, 0.0, 1.0, 0.0, 0.0];

/// What to tell of a tab.
#[derive(Debug, Clone, Copy)]
pub struct Survey<'a> {
    pub with_tree: bool,
    /// Attributes beside the usual ones.
    pub extra: &'a [String],
}

#[derive(Debug, Default)]
pub struct Index {
    pub elements: Vec<Markup>,
    /// Depth first.
    pub tree: Vec<TreeNode>,
    pub counts: Map<String, Value>,
    pub is_pdf: bool,
}

/// A node of the judge's tree: an element with its `tag`, a `text`, or with neither a shadow root.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TreeNode {
    pub depth: usize,
    pub tag: String,
    pub text: String,
    pub attributes: Vec<(String, String)>,
    pub is_shown: bool,
    /// It would have an index, were it not part of a link or button.
    pub is_contained: bool,
    pub scroll: Option<String>,
    /// Of an indexed element.
    pub backend_node_id: Option<u64>,
    id: u32,
}

/// What `indexing.js` returns.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Walked {
    entries: Vec<Entry>,
    tree_nodes: Vec<TreeNode>,
    counts: Map<String, Value>,
    is_pdf: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    id: u32,
    is_closed: bool,
    element: Option<Markup<RawLabel>>,
    frame: Option<Frame>,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "camelCase")]
struct Frame {
    is_foreign: bool,
    place: [f64; 6],
}

/// Each tier's elements come after those of the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    Own,
    CrossOrigin,
    Closed,
}

/// One frame and those in it.
struct Part {
    elements: Vec<(Tier, Markup)>,
    rest: Index,
}

impl Context {
    pub async fn index(&self, survey: Survey<'_>) -> Result<Index> {
        let mut looks = 0;
        loop {
            looks += 1;
            match self.index_frame(self.main_world().await?, UNMOVED, survey, 0, &AtomicUsize::new(0)).await {
                Err(Error::Replaced) if looks < MAX_LOOKS => {}
                part => {
                    let Part { mut elements, rest } = part?;
                    elements.sort_by_key(|(tier, _)| *tier);
                    return Ok(Index { elements: elements.into_iter().map(|(_, element)| element).collect(), ..rest });
                }
            }
        }
    }

    fn index_frame<'a>(
        &'a self,
        world: World,
        place: [f64; 6],
        survey: Survey<'a>,
        depth: usize,
        frames_read: &'a AtomicUsize,
    ) -> BoxFuture<'a, Result<Part>> {
        async move {
            let options = self.options();
            let request =
                json!({ "place": place, "paintOrder": options.paint_order_filtering, "withTree": survey.with_tree, "extra": survey.extra });
            let timeout = if depth == 0 { PAGE_TIMEOUT } else { FRAME_TIMEOUT };
            let Walked { mut entries, tree_nodes, mut counts, is_pdf } =
                self.walk(Call { timeout, ..Call::new(&world, "indexPage", request) }).await?;

            let frames = entries.iter().filter_map(|entry| Some((entry.id, entry.frame?)));
            let frames = frames.filter(|_| depth < options.max_iframe_depth && frames_read.fetch_add(1, Relaxed) < options.max_iframes);
            let world = &world;
            let inner = join_all(frames.map(|(owner, frame)| async move {
                let child = self.readable_child(world, owner).await.ok()?;
                Some((owner, self.index_frame(child, frame.place, survey, depth + 1, frames_read).await.ok()?))
            }));
            let mut inner: HashMap<u32, Part> = inner.await.into_iter().flatten().collect();
            let own: Vec<_> = entries.iter_mut().filter_map(|entry| entry.element.take()).collect();
            let mut own: HashMap<_, _> =
                self.adopt_all(world, own).await.into_iter().map(|markup| (markup.element.id, markup)).collect();

            let mut tree = Vec::with_capacity(tree_nodes.len());
            for mut tree_node in tree_nodes {
                let (id, inside) = (tree_node.id, tree_node.depth + 1);
                if let Some(element) = own.get(&id) {
                    tree_node.backend_node_id = Some(element.backend_node_id);
                    let named = element.attributes.iter().filter(|(name, _)| name.starts_with("ax_"));
                    tree_node.attributes.extend(named.cloned());
                }
                let texts = tree_node.attributes.iter_mut().map(|(_, value)| value).chain([&mut tree_node.text]);
                texts.for_each(|text| self.vault().redact_in_place(text));
                tree.push(tree_node);
                let within = inner.get_mut(&id).into_iter().flat_map(|part| part.rest.tree.drain(..));
                tree.extend(within.map(|tree_node| TreeNode { depth: tree_node.depth + inside, ..tree_node }));
            }
            let mut elements = Vec::with_capacity(entries.len());
            for Entry { id, is_closed, frame, .. } in entries {
                let tier = if is_closed { Tier::Closed } else { Tier::Own };
                elements.extend(own.remove(&id).map(|element| (tier, element)));
                let Some((frame, part)) = frame.zip(inner.remove(&id)) else { continue };
                let least = tier.max(if frame.is_foreign { Tier::CrossOrigin } else { Tier::Own });
                elements.extend(part.elements.into_iter().map(|(tier, element)| (tier.max(least), element)));
                for (name, count) in &mut counts {
                    *count =
                        [&*count, &part.rest.counts[name]].into_iter().filter_map(Value::as_u64).sum::<u64>().into();
                }
            }
            Ok(Part { elements, rest: Index { elements: Vec::new(), tree, counts, is_pdf } })
        }
        .boxed()
    }
}
