//! What a cluster does in place of the local [`Engine`](crate::neighbors::Engine).

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::shared::{FuzzyOperators, TrackedRow};
use crate::data::{Class, Duplicates, Row};
use crate::distance::ReducedDistance;
use crate::model::label_errors::Verdicts;
use crate::neighbors::{Engine, Neighbor, Search};
use crate::rng::Rng;
use crate::{Error, Result};

/// Work on a bounded part of the rows, which one worker can do.
pub(crate) trait PartJob: Serialize + DeserializeOwned {
    /// The stage that is reported, by which a worker also knows the job.
    const NAME: &'static str;
    type Reply: Serialize + DeserializeOwned;

    /// `part` has the job's rows, numbered from 0 in their order. Its classes keep their order.
    fn run(self, part: &Engine) -> Result<Self::Reply>;
}

/// Rows that are stored elsewhere, with the passes over them that are not neighbour queries.
pub(crate) trait Remote: Search {
    /// These ascending rows alone, numbered afresh, with their classes in the same order.
    fn restrict(&self, rows: &[Row]) -> Result<Box<dyn Remote + '_>>;

    /// The critical granularity of every row, from all its enemies.
    fn critical_values(&self, operators: FuzzyOperators) -> Result<Vec<f64>>;

    /// For each row of `order` as it joins a subset, the change in the number of tracked rows whose
    /// nearest member is of their class.
    fn gains(&self, order: &[Row], tracked_rows: &mut [TrackedRow]) -> Result<Vec<i32>>;

    /// The groups of identical rows, each in the order of `classes`.
    fn duplicates(&self, classes: &[Class]) -> Result<Duplicates>;

    /// For each row, the original that it repeats within a threshold, or [`Neighbor::NONE`].
    fn originals(&self, threshold: f64) -> Result<Vec<Neighbor>>;

    /// The distance from each of the ascending queries to the nearest of `among`, which may be itself.
    fn least_rdists(&self, queries: &[Row], among: &[Row]) -> Result<Vec<ReducedDistance>>;

    /// The verdicts on the labels.
    fn judge_labels(&self, learn_distance: bool, rng: &mut Rng) -> Result<Verdicts>;

    /// How many rows suit one job. No result may depend on it.
    fn part_rows(&self) -> usize;

    /// `run_parts`, on encoded jobs and replies.
    fn run_encoded(
        &self,
        name: &'static str,
        parts: &[&[Row]],
        job: &dyn Fn(usize) -> Result<Vec<u8>>,
    ) -> Result<Vec<Vec<u8>>>;
}

impl dyn Remote + '_ {
    /// Runs each job on its rows, side by side. No part is empty, and no two share a row.
    #[cfg(feature = "cluster")]
    pub fn run_parts<J: PartJob>(&self, jobs: &[(Vec<Row>, J)]) -> Result<Vec<J::Reply>> {
        let parts: Vec<&[Row]> = jobs.iter().map(|(rows, _)| &rows[..]).collect();
        let replies = self.run_encoded(J::NAME, &parts, &|at| encode(&jobs[at].1))?;
        replies.iter().map(|reply| decode(reply)).collect()
    }

    /// Without the feature, nothing is remote.
    #[cfg(not(feature = "cluster"))]
    #[expect(clippy::unused_self)]
    pub fn run_parts<J: PartJob>(&self, _: &[(Vec<Row>, J)]) -> Result<Vec<J::Reply>> {
        Err(Error::Unsupported("this build has no cluster".into()))
    }
}

/// The bytes in which a job or a reply travels.
#[cfg(feature = "cluster")]
pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(garbled)
}

#[cfg(feature = "cluster")]
pub(crate) fn decode<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(garbled)
}

#[cfg(feature = "cluster")]
pub(crate) fn garbled(_: postcard::Error) -> Error {
    Error::Malformed("message between the client and a worker")
}
