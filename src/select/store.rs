//! Where the cells are, for the methods that read them both in one process and on a cluster.

use rayon::prelude::*;

use super::Remote;
use crate::Result;
use crate::data::{Duplicates, Row};
use crate::distance::ReducedDistance;
use crate::model::label_errors::{Verdicts, judge_labels};
use crate::neighbors::{Engine, LocalFinder, Neighbor, Search, originals};
use crate::rng::Rng;

#[derive(Clone, Copy)]
pub(crate) enum Store<'a> {
    Local(&'a Engine),
    Remote(&'a dyn Remote),
}

impl<'a> Store<'a> {
    pub fn search(self) -> &'a dyn Search {
        match self {
            Self::Local(engine) => engine,
            Self::Remote(remote) => remote,
        }
    }

    /// The groups of identical rows, each in the order of the classes.
    pub fn duplicates(self) -> Result<Duplicates> {
        let classes = self.search().labels().classes();
        match self {
            Self::Local(engine) => Ok(engine.points().duplicates(classes)),
            Self::Remote(remote) => remote.duplicates(classes),
        }
    }

    /// For each row, the original that it repeats within a threshold, or [`Neighbor::NONE`].
    pub fn originals(self, threshold: f64) -> Result<Vec<Neighbor>> {
        match self {
            Self::Local(engine) => originals(&LocalFinder::new(
                engine.points(),
                threshold,
                engine.context(),
            )),
            Self::Remote(remote) => remote.originals(threshold),
        }
    }

    /// The distance of each of some ascending rows from one row.
    pub fn rdists_from(self, from: Row, rows: &[Row]) -> Result<Vec<ReducedDistance>> {
        Ok(match self {
            Self::Local(engine) => rows
                .par_iter()
                .map(|&row| engine.points().rdist(row, from))
                .collect(),
            Self::Remote(remote) => remote.least_rdists(rows, &[from])?,
        })
    }

    /// With `learn_distance`, a raw table is scaled and weighted afresh.
    pub fn judge_labels(self, learn_distance: bool, rng: &mut Rng) -> Result<Verdicts> {
        match self {
            Self::Local(engine) => judge_labels(engine, learn_distance, rng),
            Self::Remote(remote) => remote.judge_labels(learn_distance, rng),
        }
    }
}
