//! Rows that repeat another, exactly or within a threshold.
//!
//! The visit is cut into runs. A run meets the originals of earlier runs, and then itself.

use serde::{Deserialize, Serialize};

use super::closest::{closest, closest_in, keep_nearer};
use super::copies::duplicates;
use super::job::{Inputs, Job};
use super::parts::{Part, points};
use super::remote::{RemoteRows, is_complete};
use super::{Capacity, Cluster, Source};
use crate::data::{Labels, Row};
use crate::distance::ReducedDistance;
use crate::neighbors::approximate::consider;
use crate::neighbors::{
    Finder, LocalFinder, Neighbor, Search, Side, check_threshold, needs_search, original_among,
    repeats, searching,
};
use crate::runtime::same_length;
use crate::{Context, DistanceOptions, Duplicate, Error, Geometry, Metric, Result};

/// [`find_duplicates`](crate::find_duplicates) for rows on a cluster, with the same result.
///
/// If the first `n_others` rows of `source` are another table's, it is
/// [`find_leaks`](crate::find_leaks) for the later rows. `labels` are those of all rows.
pub fn find_duplicates(
    cluster: &dyn Cluster,
    (source, n_others): (&Source, Option<usize>),
    labels: Option<&[Option<u32>]>,
    threshold: f64,
    options: &DistanceOptions,
    capacity: Capacity,
    context: &Context,
) -> Result<Vec<Option<Duplicate>>> {
    check_threshold(threshold)?;
    let (mut link, blocks) = source.open(cluster, options.metric, capacity, context)?;
    if n_others.is_some_and(|n_others| n_others == 0 || n_others >= link.n_rows) {
        return Err(Error::NoRows);
    }
    let classes = labels.map(Labels::of_partial);
    let codes = classes.as_ref().map(Labels::classes);
    same_length(
        "labels (one for each row)",
        link.n_rows,
        codes.map_or(link.n_rows, <[u32]>::len),
    )?;
    link.geometry = Geometry::fit_statistics(&source.statistics(&link, &blocks), codes, options)?;
    let one_class = Labels::new(std::iter::repeat_n(0, link.n_rows));
    // No search here skips far blocks, so the rows stay in the caller's.
    let remote = &RemoteRows::new(link, blocks, one_class, capacity.list_len())?;
    context.install(|| repeats(&RemoteFinder { remote, threshold }, labels, n_others))
}

/// Goes through one run.
#[derive(Serialize, Deserialize)]
pub(super) struct Visit {
    run: Part,
    /// Whether each row repeats one of an earlier run.
    is_repeat: Vec<bool>,
    threshold: f64,
}

impl Job for Visit {
    const NAME: &'static str = "visiting a run";
    type Reply = Vec<Neighbor>;

    fn run(self, inputs: Inputs<'_>) -> Result<Vec<Neighbor>> {
        same_length("rows in a run", self.run.len(), self.is_repeat.len())?;
        let points = points(&inputs.geometry, &inputs.blocks, &[&self.run])?;
        let rows: Vec<Row> = (0..points.len() as Row).collect();
        LocalFinder::new(&points, self.threshold, inputs.context)
            .visit_beside(&rows, |row| self.is_repeat[row as usize])
    }
}

pub(super) struct RemoteFinder<'r, 'a> {
    pub remote: &'r RemoteRows<'a>,
    pub threshold: f64,
}

impl<'a> RemoteFinder<'_, 'a> {
    fn bounded(&self) -> RemoteRows<'a> {
        RemoteRows {
            bound: ReducedDistance::just_above(self.threshold, self.metric()),
            ..self.remote.clone()
        }
    }

    /// Whether a search among so many rows may be approximate. It then goes through [`Search`], as
    /// in one process, so that both find the same rows.
    fn is_approximate(&self, n_rows: usize) -> bool {
        let link = &self.remote.link;
        let width = link.routed_width();
        let is_complete = is_complete(&link.geometry, &self.remote.extents);
        let context = searching(&link.context, (width, is_complete), link.n_rows);
        consider(&context, width, n_rows).is_some()
    }
}

impl Finder for RemoteFinder<'_, '_> {
    fn metric(&self) -> Metric {
        self.remote.link.geometry.metric
    }

    fn needs_search(&self) -> bool {
        needs_search(self.threshold, self.metric())
    }

    fn firsts(&self) -> Result<Vec<Row>> {
        let duplicates = duplicates(self.remote, &[])?;
        Ok((0..self.remote.link.n_rows as Row)
            .map(|row| duplicates.first(row))
            .collect())
    }

    fn visit(&self, rows: &[Row]) -> Result<Vec<Neighbor>> {
        let (remote, link, threshold) = (self.remote, &self.remote.link, self.threshold);
        if self.is_approximate(rows.len()) {
            let mut found = Vec::new();
            self.bounded().grow(&[], rows, 1, &mut |_, nearest, _| {
                let original = original_among(nearest, threshold, self.metric());
                found.push(original);
                !original.is_some()
            })?;
            return Ok(found);
        }
        let stage = link.context.stage("visiting rows", rows.len());
        let (runs, mut originals, mut found) =
            (rows.chunks(link.block_rows), Vec::new(), Vec::new());
        for (run, block) in runs.clone().zip(link.regroup(&remote.blocks, runs)?) {
            let mut nearest = closest_in(
                remote,
                std::slice::from_ref(&block),
                &originals,
                Some(threshold),
            )?;
            let visit = Visit {
                run: Part::new(remote, &block, run),
                is_repeat: nearest.iter().map(|near| near.is_some()).collect(),
                threshold,
            };
            let within = link.finish::<Visit>(&link.start(&visit, &[&block.handle])?)?;
            keep_nearer(&mut nearest, within, run);
            let places = block.positions_of(run).into_iter().zip(&nearest);
            let mut positions: Vec<u32> = places
                .filter_map(|(at, near)| (!near.is_some()).then_some(at))
                .collect();
            if !positions.is_empty() {
                positions.sort_unstable();
                link.append(&mut originals, link.take(&block, positions)?)?;
            }
            found.extend(nearest);
            stage.advance(run.len())?;
        }
        Ok(found)
    }

    fn nearest(&self, queries: &[Row], among: &[Row]) -> Result<Vec<Neighbor>> {
        if self.is_approximate(among.len()) {
            let lists = self.bounded().nearest(queries, among, 1, Side::Any)?;
            return Ok(lists
                .iter()
                .map(|list| original_among(list, self.threshold, self.metric()))
                .collect());
        }
        closest(self.remote, queries, among, Some(self.threshold))
    }
}
