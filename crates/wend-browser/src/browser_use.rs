//! What browser-use's state says of a page. Only these functions load the bundle of its scripts into a document.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde_json::{Map, Value, json};
use wend_core::target::Ref;

use crate::Result;
use crate::element::Markup;
use crate::frame::{FRAME_TIMEOUT, Frame, read_timeout};
use crate::observe::retry_if_replaced;
use crate::page::Page;
use crate::script::call::{self, NodeCall};
pub use crate::script::types::TreeNode;
use crate::script::types::{self, IndexEntry, Point, RawIndex, RawLabel};

const IDENTITY: [f64; 6] = [1.0, 0.0, 0.0, 1.0, 0.0, 0.0];

#[derive(Debug, Clone, Copy)]
pub struct IndexOptions<'a> {
    pub with_tree: bool,
    /// Attributes beside the usual ones.
    pub extra: &'a [String],
}

#[derive(Debug, Default)]
pub struct Index {
    pub elements: Vec<Markup>,
    /// The nodes are listed depth first.
    pub tree: Vec<TreeNode>,
    pub counts: Map<String, Value>,
    pub is_pdf: bool,
}

/// Each tier's elements come after those of the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    Own,
    CrossOrigin,
    Closed,
}

/// The index of one frame and the frames in it.
struct FrameIndex {
    elements: Vec<(Tier, Markup)>,
    rest: Index,
}

/// The whole of a tab in browser-use's order: one walk in each frame, put together.
pub async fn index(page: &Page, wanted: IndexOptions<'_>) -> Result<Index> {
    let look = || async move {
        index_frame(&page.tabs().main_frame().await?, IDENTITY, wanted, 0, &AtomicUsize::new(0)).await
    };
    let FrameIndex { mut elements, rest } = retry_if_replaced(look).await?;
    elements.sort_by_key(|(tier, _)| *tier);
    Ok(Index { elements: elements.into_iter().map(|(_, element)| element).collect(), ..rest })
}

fn index_frame<'a>(
    frame: &'a Frame,
    place: [f64; 6],
    wanted: IndexOptions<'a>,
    depth: usize,
    frames_read: &'a AtomicUsize,
) -> BoxFuture<'a, Result<FrameIndex>> {
    async move {
        let (options, IndexOptions { with_tree, extra }) = (&frame.shared().options, wanted);
        let request = call::IndexPage { place, paint_order: options.paint_order_filtering, with_tree, extra };
        let RawIndex { mut entries, tree_nodes, mut counts, is_pdf } =
            frame.walk(read_timeout(depth == 0), request).await?;

        let may_read = || depth < options.max_iframe_depth && frames_read.fetch_add(1, Relaxed) < options.max_iframes;
        let owners = entries.iter().filter_map(|entry| Some((entry.id, entry.frame?.place))).filter(|_| may_read());
        let inner = join_all(owners.map(|(owner, place)| async move {
            let child = frame.readable_child(owner).await.ok()?;
            Some((owner, index_frame(&child, place, wanted, depth + 1, frames_read).await.ok()?))
        }));
        let mut inner: HashMap<u32, FrameIndex> = inner.await.into_iter().flatten().collect();
        let own = with_node_ids(frame, entries.iter_mut().filter_map(|entry| entry.element.take()).collect()).await;
        let mut own: HashMap<_, _> = own.into_iter().map(|markup| (markup.element.id, markup)).collect();

        let mut tree = Vec::with_capacity(tree_nodes.len());
        for mut node in tree_nodes {
            let (id, inside) = (node.id, node.depth + 1);
            if let Some(element) = own.get(&id) {
                node.backend_node_id = Some(element.backend_node_id);
                node.attributes.extend(element.attributes.iter().filter(|(name, _)| name.starts_with("ax_")).cloned());
            }
            for text in node.attributes.iter_mut().map(|(_, value)| value).chain([&mut node.text]) {
                frame.shared().vault.redact_in_place(text);
            }
            tree.push(node);
            let within = inner.get_mut(&id).into_iter().flat_map(|child| child.rest.tree.drain(..));
            tree.extend(within.map(|node| TreeNode { depth: node.depth + inside, ..node }));
        }
        let mut elements = Vec::with_capacity(entries.len());
        for IndexEntry { id, is_closed, frame: owner, .. } in entries {
            let tier = if is_closed { Tier::Closed } else { Tier::Own };
            elements.extend(own.remove(&id).map(|element| (tier, element)));
            let Some((owner, child)) = owner.zip(inner.remove(&id)) else { continue };
            let least = tier.max(if owner.is_foreign { Tier::CrossOrigin } else { Tier::Own });
            elements.extend(child.elements.into_iter().map(|(tier, element)| (tier.max(least), element)));
            for (name, count) in &mut counts {
                *count = [&*count, &child.rest.counts[name]].into_iter().filter_map(Value::as_u64).sum::<u64>().into();
            }
        }
        Ok(FrameIndex { elements, rest: Index { elements: Vec::new(), tree, counts, is_pdf } })
    }
    .boxed()
}

/// The elements behind those of `references` that are in the page, with their boxes in its viewport.
pub async fn describe(page: &Page, references: &[Ref], extra: &[String]) -> Vec<Markup> {
    let frames = Frame::all_where(&page.tabs().shared, |own| references.iter().any(|one| own.ids.contains_key(one)));
    let described = frames.iter().map(|frame| async move {
        let ids = frame.with_document(|own| references.iter().filter_map(|one| own.ids.get(one).copied()).collect());
        let request = call::DescribeElements { ids: ids.unwrap_or_default(), extra };
        let raw = frame.evaluate_within(FRAME_TIMEOUT, request).await.unwrap_or_default();
        let mut elements = with_node_ids(frame, raw.into_iter().flatten().collect()).await;
        if let Some(first) = elements.first()
            && let Ok(corner) = first.element.to_viewport(Point::default(), false).await
        {
            for Markup { bounds: [x, y, ..], .. } in &mut elements {
                (*x, *y) = (*x + corner.x, *y + corner.y);
            }
        }
        elements
    });
    join_all(described).await.into_iter().flatten().collect()
}

/// Gives each element its ref, and the browser's own ids for its node and its target.
async fn with_node_ids(frame: &Frame, raw: Vec<types::Markup<RawLabel>>) -> Vec<Markup> {
    let mut elements: Vec<_> = raw.into_iter().map(|raw| Markup::new(frame, raw)).collect();
    if elements.is_empty() {
        return elements;
    }
    let ids = elements.iter().map(|markup| markup.element.id).collect();
    let mut nodes = frame.describe_nodes(NodeCall::ElementsOf, ids, json!({})).await.into_iter().flatten();
    let target = target_id(frame);
    for markup in &mut elements {
        markup.backend_node_id = nodes.next().and_then(|node| node["backendNodeId"].as_u64()).unwrap_or_default();
        markup.target_id.clone_from(&target);
    }
    elements
}

/// The id of the outermost frame that shares this frame's CDP session.
fn target_id(frame: &Frame) -> String {
    let (state, world) = (frame.shared().lock(), frame.world());
    let Some(tab) = state.tab_of_frame(&world.frame) else { return world.frame.clone() };
    let outward = std::iter::successors(Some(&world.frame), |frame| tab.frames.get(*frame)?.parent.as_ref());
    let alike = outward.take_while(|frame| tab.frames.get(*frame).is_some_and(|own| own.session == world.session));
    alike.last().unwrap_or(&world.frame).clone()
}
