//! No bound can part duplicates, so where they are common a search is shown only the first few.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Metric;
use crate::data::{Class, Duplicates, Row, class_of};
use crate::distance::Points;
use crate::rng::{Rng, mix};

/// Duplicates are common once the average row has about this many.
const COMMON: usize = 3;

/// The groups of identical rows of one class, each ascending. There may be no `classes`.
pub(super) fn duplicates_by_class(points: &Points, classes: &[Class]) -> Duplicates {
    let same = |a: Row, b: Row| {
        classes.get(a as usize) == classes.get(b as usize) && points.are_duplicates(a, b)
    };
    Duplicates::new(
        points.len(),
        classes,
        |row| hash(points, classes, row),
        same,
    )
}

fn hash(points: &Points, classes: &[Class], row: Row) -> u64 {
    points.content_hash(row) ^ mix(class_of(row, classes).into())
}

/// The groups of identical rows of one class, unless a sample shows that they are too rare to slow
/// a search. There may be no `classes`.
pub(super) fn common_duplicates(points: &Points, classes: &[Class]) -> Option<Duplicates> {
    if points.metric() == Metric::Precomputed {
        return None;
    }
    // Among 4√n rows, about 8 pairs are identical for each duplicate that the average row has.
    let (n, mut rng) = (points.len(), Rng::new(0));
    let mut sample: Vec<Row> = (0..4 * n.isqrt()).map(|_| rng.below(n) as Row).collect();
    sample.sort_unstable();
    sample.dedup();
    let mut hashes: Vec<u64> = sample
        .into_iter()
        .map(|row| hash(points, classes, row))
        .collect();
    hashes.sort_unstable();
    let runs = hashes.chunk_by(u64::eq);
    let pairs: usize = runs.map(|run| run.len() * (run.len() - 1) / 2).sum();
    (pairs >= 8 * COMMON).then(|| duplicates_by_class(points, classes))
}

/// Only the earliest `most` of `rows` in each group.
pub(super) fn thin(duplicates: &Duplicates, rows: &[Row], most: usize) -> Vec<Row> {
    let mut rows = rows.to_vec();
    rows.par_sort_unstable();
    let mut seen: FxHashMap<Row, usize> = FxHashMap::default();
    rows.retain(|&row| {
        let count = seen.entry(duplicates.first(row)).or_default();
        *count += 1;
        *count <= most
    });
    rows
}

/// The duplicates in a changing subset: the earliest few of each group are shown to searches.
#[derive(Debug)]
pub(super) struct Queue<'a> {
    duplicates: &'a Duplicates,
    most: usize,
    groups: FxHashMap<Row, Group>,
}

#[derive(Debug, Default)]
struct Group {
    shown: BTreeSet<Row>,
    waiting: BTreeSet<Row>,
}

/// What a search index must do after a change.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Change {
    pub show: Option<Row>,
    pub hide: Option<Row>,
}

impl<'a> Queue<'a> {
    pub fn new(duplicates: &'a Duplicates, most: usize) -> Self {
        Self {
            duplicates,
            most,
            groups: FxHashMap::default(),
        }
    }

    pub fn insert(&mut self, row: Row) -> Change {
        let group = self.groups.entry(self.duplicates.first(row)).or_default();
        if group.shown.len() >= self.most && group.shown.last().is_some_and(|&last| last < row) {
            group.waiting.insert(row);
            return Change::default();
        }
        group.shown.insert(row);
        let hide = if group.shown.len() > self.most {
            group.shown.pop_last()
        } else {
            None
        };
        group.waiting.extend(hide);
        Change {
            show: Some(row),
            hide,
        }
    }

    pub fn remove(&mut self, row: Row) -> Change {
        let group = self.groups.entry(self.duplicates.first(row)).or_default();
        if !group.shown.remove(&row) {
            group.waiting.remove(&row);
            return Change::default();
        }
        let show = group.waiting.pop_first();
        group.shown.extend(show);
        Change {
            show,
            hide: Some(row),
        }
    }
}
