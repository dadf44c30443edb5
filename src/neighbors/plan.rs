//! The choice between descending a tree and scanning its leaves, made from a few trial descents.

use super::Engine;
use super::descent::Visits;
use super::tree::Tree;
use crate::data::Row;
use crate::distance::{Form, Sketch, Tiles};

const TRIALS: usize = 24;
/// With fewer queries than this, packing them for a scan does not pay.
const SCAN_FROM: usize = 4 * TRIALS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Plan {
    Descend,
    Scan,
}

impl Plan {
    /// `trial` descends for the query at a position. `share` is the part of the pairs that a scan
    /// would estimate.
    pub fn choose(
        engine: &Engine,
        sketch: &Sketch,
        tree: &Tree,
        queries: &[Row],
        share: f64,
        trial: impl Fn(usize) -> Visits,
    ) -> Self {
        if let Some(plan) = engine.tuning.plan {
            return plan;
        }
        if queries.len() < SCAN_FROM || tree.nodes.is_empty() || !Tiles::suit(sketch) {
            return Self::Descend;
        }
        // Rough cycles for a line of sixteen; a descent also stalls on memory and on branches.
        let width = sketch.width() as f64;
        let per_axis = if sketch.estimator().form == Form::Squares {
            0.55
        } else {
            1.4
        };
        let scan = SCAN_SETUP + share * tree.leaves.len() as f64 * (per_axis * width + 2.0);
        let mut descents = 0.0;
        for at in (0..TRIALS).map(|trial| (2 * trial + 1) * queries.len() / (2 * TRIALS)) {
            let Visits { nodes, leaves } = trial(at);
            descents += (leaves as f64 + 2.0 * nodes as f64) * (1.5 * width + 30.0);
            if descents > scan * TRIALS as f64 {
                return Self::Scan;
            }
        }
        Self::Descend
    }
}

/// What a scan spends on a query before its limit is tight.
const SCAN_SETUP: f64 = 1500.0;
