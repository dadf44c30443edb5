//! A sixteen-way tree of boxes over sketched rows: one SIMD step measures all children of a node.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::partition::Splitter;
use crate::data::{Class, Row, class_of};
use crate::distance::kernels::{
    Codes, LANES, Leaves, Line, MISSING, Mask, Norms, Quantizer, Sketch, Span, Tiles, Words,
    first_lanes, lanes_of, prefetch_rows,
};
use crate::runtime::cached;
use crate::{Context, Simd};

/// Stands for the class of a child that holds several.
const MIXED: Class = Class::MAX;
/// Up to this many rows, a scan of the leaves beats any tree.
const NO_NODES_UP_TO: usize = 4 * LANES;
/// Levels that follow the splits. Any above them are full, which bounds the depth.
const UNEVEN_LEVELS: usize = 8;
pub(super) const MAX_DEPTH: usize = UNEVEN_LEVELS + 8;

#[derive(Clone, Copy, Debug)]
pub(in crate::neighbors) struct Node {
    /// For each child, the class of all its rows, or [`MIXED`].
    pub classes: Words,
    pub first_child: u32,
    pub live: Mask,
}

impl Node {
    pub fn children(&self) -> Range<usize> {
        self.first_child as usize..self.first_child as usize + self.live.count_ones() as usize
    }
}

#[derive(Clone, Debug)]
pub(in crate::neighbors) struct Tree {
    pub leaves: Leaves,
    /// Level by level from the bottom, so the root is last. A small tree has none.
    pub nodes: Vec<Node>,
    /// The first nodes, whose children are leaves.
    pub n_bottom: usize,
    /// The number of levels of nodes, and 1 if there are none.
    pub depth: usize,
    boxes: Vec<Span>,
    width: usize,
    quantizer: Option<Quantizer>,
    /// What a scan needs, from the first one on.
    codes: OnceLock<Codes>,
    norms: OnceLock<Norms>,
    centres: OnceLock<Vec<Vec<f32>>>,
}

/// How a tree's leaves are also held in bytes.
#[derive(Clone, Copy, Debug)]
pub(in crate::neighbors) struct Coding {
    pub quantizer: Quantizer,
    /// Whether they are held in no other way. Such a tree has no nodes, and can only be scanned.
    pub alone: bool,
}

impl Tree {
    /// There may be no `classes`.
    pub fn new(sketch: &Sketch, classes: &[Class], rows: &[Row], context: &Context) -> Self {
        Self::coded(sketch, None, (classes, rows), context)
    }

    fn empty(width: usize, coding: Option<Coding>) -> Self {
        let width = if coding.is_some_and(|coding| coding.alone) {
            0
        } else {
            width
        };
        Self {
            leaves: Leaves::empty(width, 0),
            nodes: Vec::new(),
            n_bottom: 0,
            depth: 1,
            boxes: Vec::new(),
            width,
            quantizer: coding.map(|coding| coding.quantizer),
            codes: OnceLock::new(),
            norms: OnceLock::new(),
            centres: OnceLock::new(),
        }
    }

    /// As [`Self::new`], for scans in bytes if there is a `coding`.
    pub fn coded(
        sketch: &Sketch,
        coding: Option<Coding>,
        (classes, rows): (&[Class], &[Row]),
        context: &Context,
    ) -> Self {
        let mut tree = Self::empty(
            sketch.width(),
            coding.filter(|_| rows.len() > NO_NODES_UP_TO),
        );
        if rows.len() <= NO_NODES_UP_TO {
            (rows.iter().enumerate()).for_each(|(slot, &row)| tree.put(slot, row, sketch, classes));
            return tree;
        }
        let (order, parts) = Splitter::new(sketch, context).partition(rows);
        let mut rest = order.as_slice();
        let runs: Vec<_> = parts
            .iter()
            .filter_map(|part| rest.split_off(..part.len.into()))
            .collect();
        tree.leaves.resize(runs.len());
        if tree.has_only_codes() {
            for (leaf, run) in runs.into_iter().enumerate() {
                let mut leaf = tree.leaves.get_mut(leaf);
                (run.iter().enumerate())
                    .for_each(|(lane, &row)| leaf.set(lane, row, class_of(row, classes), &[]));
            }
            tree.codes(sketch, context.simd());
            return tree;
        }
        tree.leaves
            .par_iter_mut()
            .zip(runs)
            .with_min_len(128)
            .for_each(|(mut leaf, run)| {
                sketch
                    .coordinates()
                    .inspect(|all| prefetch_rows(all, sketch.width(), run));
                for (lane, &row) in run.iter().enumerate() {
                    leaf.set(lane, row, class_of(row, classes), &sketch.row(row));
                }
            });
        tree.raise_levels(
            parts.iter().map(|part| part.depth).collect(),
            context.simd(),
        );
        tree
    }

    /// Whether it can only be scanned, and by queries that bytes suit.
    #[inline]
    pub fn has_only_codes(&self) -> bool {
        self.width == 0
    }

    /// A scan's rough time for a pair, as a share of that in f32.
    pub fn scan_cost(&self) -> f64 {
        self.quantizer.as_ref().map_or(1.0, Quantizer::cost)
    }

    /// The leaves in bytes, if they are to be scanned so. The tree was built from `own`.
    pub fn codes(&self, own: &Sketch, simd: Simd) -> Option<&Codes> {
        let quantizer = self.quantizer?;
        cached(&self.codes, || {
            Ok(Codes::new(quantizer, own, &self.leaves, simd))
        })
        .ok()
    }

    /// Stores a row in a tree without nodes, which may have up to sixteen leaves.
    pub fn put(&mut self, slot: usize, row: Row, sketch: &Sketch, classes: &[Class]) {
        (self.norms, self.centres) = Default::default();
        self.leaves.resize(self.leaves.len().max(slot / LANES + 1));
        self.leaves.get_mut(slot / LANES).set(
            slot % LANES,
            row,
            class_of(row, classes),
            &sketch.row(row),
        );
    }

    #[inline(always)]
    pub fn boxes(&self, node: usize) -> &[Span] {
        &self.boxes[node * self.width..][..self.width]
    }

    /// Runs of at most sixteen neighbouring leaves that together hold them all.
    pub fn blocks(&self) -> Vec<Range<usize>> {
        let n = self.leaves.len();
        (0..n)
            .step_by(LANES)
            .map(|start| start..n.min(start + LANES))
            .collect()
    }

    /// The leaves, ready to be scanned. The tree was built from `own`.
    pub fn tiles<'a>(&'a self, own: &Sketch, queries: &'a Sketch) -> Tiles<'a> {
        let norms = self.norms.get_or_init(|| Norms::new(own, &self.leaves));
        Tiles::new(queries, &self.leaves, norms)
    }

    /// Roughly the centre of each of the [`Self::blocks`].
    pub fn centres(&self, own: &Sketch) -> &[Vec<f32>] {
        let centre = |leaves: Range<usize>| {
            own.centre(
                self.leaves.members[leaves]
                    .iter()
                    .map(|leaf| leaf.rows.0[0]),
            )
        };
        (self.centres).get_or_init(|| self.blocks().into_iter().map(centre).collect())
    }

    /// `depths` holds the depth of the split before each leaf.
    fn raise_levels(&mut self, mut depths: Vec<u16>, simd: Simd) {
        let mut first_below = 0;
        for level in 0.. {
            let mut groups = Vec::new();
            if level < UNEVEN_LEVELS {
                group_siblings(&depths, 0..depths.len(), &mut groups);
            } else {
                let n = depths.len();
                groups.extend(
                    (0..n)
                        .step_by(LANES)
                        .map(|start| start..n.min(start + LANES)),
                );
            }
            let first = self.nodes.len();
            self.nodes.extend(groups.iter().map(|group| Node {
                classes: Words([MIXED; LANES]),
                first_child: (first_below + group.start) as u32,
                live: first_lanes(group.len()),
            }));
            self.enclose_children(first, simd);
            if level == 0 {
                self.n_bottom = groups.len();
            }
            if groups.len() == 1 {
                self.depth = level + 1;
                break;
            }
            depths = groups.iter().map(|group| depths[group.start]).collect();
            first_below = first;
        }
    }

    /// Fills in the boxes and classes of the top level, which starts at node `first`.
    fn enclose_children(&mut self, first: usize, simd: Simd) {
        let (width, leaves) = (self.width, &self.leaves);
        let empty = Span {
            low: Line([MISSING; LANES]),
            high: Line([-MISSING; LANES]),
        };
        self.boxes.resize(self.nodes.len() * width, empty);
        let (boxes_below, boxes) = self.boxes.split_at_mut(first * width);
        let (nodes_below, nodes) = self.nodes.split_at_mut(first);
        let level = nodes
            .par_iter_mut()
            .zip(boxes.par_chunks_mut(width))
            .with_min_len(16);
        level.for_each(|(node, boxes)| {
            simd.vectorize(
                #[inline(always)]
                || {
                    for (lane, child) in node.children().enumerate() {
                        let (classes, live) = match first {
                            0 => (&leaves.members[child].classes, leaves.live[child]),
                            _ => (&nodes_below[child].classes, nodes_below[child].live),
                        };
                        let class = classes.0[0];
                        let pure = lanes_of(live).all(|other| classes.0[other] == class);
                        node.classes.0[lane] = if pure { class } else { MIXED };
                        for (axis, span) in boxes.iter_mut().enumerate() {
                            let (low, high) = match first {
                                0 => (&leaves.lines(child)[axis], &leaves.lines(child)[axis]),
                                _ => (
                                    &boxes_below[child * width + axis].low,
                                    &boxes_below[child * width + axis].high,
                                ),
                            };
                            (span.low.0[lane], span.high.0[lane]) = extremes(low, high, live);
                        }
                    }
                },
            );
        });
    }
}

/// The least of `low` and the greatest of `high` in the live lanes. Missing values are left out:
/// they are at the cap from everything, so they make no box nearer.
#[inline(always)]
fn extremes(low: &Line, high: &Line, live: Mask) -> (f32, f32) {
    let is_live = |lane: usize| u32::from(live) & (1 << lane) != 0;
    let mut least: [f32; LANES] =
        std::array::from_fn(|i| if is_live(i) { low.0[i] } else { MISSING });
    let present = |i: usize| is_live(i) && high.0[i] != MISSING;
    let mut most: [f32; LANES] =
        std::array::from_fn(|i| if present(i) { high.0[i] } else { -MISSING });
    for half in [8, 4, 2, 1] {
        for i in 0..half {
            least[i] = if least[i] < least[i + half] {
                least[i]
            } else {
                least[i + half]
            };
            most[i] = if most[i] > most[i + half] {
                most[i]
            } else {
                most[i + half]
            };
        }
    }
    (least[0], most[0])
}

/// Finds the largest subtrees of the splits that have at most sixteen items.
fn group_siblings(depths: &[u16], items: Range<usize>, groups: &mut Vec<Range<usize>>) {
    match (items.start + 1..items.end).min_by_key(|&item| depths[item]) {
        Some(cut) if items.len() > LANES => {
            group_siblings(depths, items.start..cut, groups);
            group_siblings(depths, cut..items.end, groups);
        }
        _ => groups.push(items),
    }
}

#[cfg(test)]
mod tests {
    use super::{MAX_DEPTH, Tree, UNEVEN_LEVELS};

    fn leaves_under(tree: &Tree, node: usize) -> Vec<usize> {
        let children = tree.nodes[node].children();
        if node < tree.n_bottom {
            return children.collect();
        }
        children.flat_map(|at| leaves_under(tree, at)).collect()
    }

    #[test]
    fn lopsided_splits_give_a_shallow_tree_over_every_leaf() {
        let mut tree = Tree::empty(1, None);
        tree.leaves.resize(600);
        for leaf in 0..600 {
            tree.leaves.get_mut(leaf).set(0, leaf as u32, 0, &[0.0]);
        }
        // Each split peels off one leaf.
        tree.raise_levels((0..600).collect(), crate::Simd::default());
        assert!((UNEVEN_LEVELS + 1..=MAX_DEPTH).contains(&tree.depth));
        let found = leaves_under(&tree, tree.nodes.len() - 1);
        assert!(found.into_iter().eq(0..600));
    }
}
