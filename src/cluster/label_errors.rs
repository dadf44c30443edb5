//! The distinct rows of a table on a cluster, for judging its labels.
//!
//! The neighbours' vote draws on all rows. The kernel regression and the forest learn from samples
//! even in one process, so here each random part of the rows gets its own.

use serde::{Deserialize, Serialize};

use super::block::Block;
use super::copies::duplicates;
use super::job::{Inputs, Job};
use super::parts::{Part, on_parts, points};
use super::remote::{RemoteRows, is_plain};
use super::statistics::RemoteStatistics;
use crate::data::{Class, Labels, Row};
use crate::model::label_errors::{
    DistinctRows, Estimates, NEIGHBORS, Probabilities, Verdicts, estimate_classes, is_table, judge,
    leader, learned_distance, vote_among,
};
use crate::model::learn_geometry;
use crate::neighbors::approximate::{QUERIES_IN_BATCH, consider};
use crate::neighbors::{Engine, Search, Side};
use crate::rng::Rng;
use crate::runtime::same_length;
use crate::select::shared::{batched, values_at};
use crate::{Geometry, Result};

/// The most rows in a part. Results depend on it, so it must not follow the workers' memory.
pub(super) const PART_ROWS: usize = if cfg!(test) { 400 } else { 50_000 };
/// The client holds the neighbour lists of so many rows at a time.
const QUERIES_AT_ONCE: usize = if cfg!(test) { 100 } else { 1 << 18 };

pub(super) fn judge_labels(
    whole: &RemoteRows<'_>,
    learn_distance: bool,
    rng: &mut Rng,
) -> Result<Verdicts> {
    let duplicates = duplicates(whole, whole.labels.classes())?;
    let distinct = |rows: &[Row], labels| {
        let mut remote = RemoteRows {
            labels,
            ..whole.only(rows)?
        };
        let (geometry, extents) = (&whole.link.geometry, &whole.extents);
        let ranges = geometry
            .columns
            .iter()
            .map(|&column| extents[column as usize].range());
        let is_table = is_table(
            geometry.metric,
            ranges.collect(),
            is_plain(geometry, extents),
        );
        if learn_distance && is_table && remote.labels.n_classes() > 1 {
            remote.link.geometry = learned_geometry(&remote)?;
        }
        RemoteDistinct::new(remote, is_table.then(|| geometry.clone()))
    };
    judge(whole, duplicates, distinct, rng)
}

fn learned_geometry(remote: &RemoteRows<'_>) -> Result<Geometry> {
    let link = &remote.link;
    let mut nominal = vec![false; link.n_columns];
    for (&column, &is_nominal) in link.geometry.columns.iter().zip(&link.geometry.nominal) {
        nominal[column as usize] = is_nominal;
    }
    let columns = RemoteStatistics {
        link,
        blocks: &remote.blocks,
        nominal: &nominal,
        vectors: &[],
    };
    let options = learned_distance(link.geometry.metric);
    learn_geometry(
        &columns,
        Some(remote.labels.classes()),
        &options,
        &link.context,
    )
}

/// Distinct rows on a cluster. The client keeps each row's vote and [`leader`], but not its
/// neighbours, which would take far more memory.
struct RemoteDistinct<'a> {
    remote: RemoteRows<'a>,
    /// The geometry with all the columns, if those are separate measurements.
    table: Option<Geometry>,
    votes: Vec<Probabilities>,
    leaders: Vec<Row>,
}

impl<'a> RemoteDistinct<'a> {
    fn new(remote: RemoteRows<'a>, table: Option<Geometry>) -> Result<Self> {
        let all: Vec<Row> = (0..remote.link.n_rows as Row).collect();
        let (mut votes, mut leaders) = (vec![Probabilities::new(); all.len()], all.clone());
        for queries in batches(&remote, &all) {
            let lists = remote.nearest(&queries, &all, NEIGHBORS, Side::Any)?;
            for (&row, near) in queries.iter().zip(lists.iter()) {
                votes[row as usize] = vote_among(near.iter().map(|each| each.row), &remote.labels);
                leaders[row as usize] = leader(row, near.iter().copied());
            }
        }
        Ok(Self {
            remote,
            table,
            votes,
            leaders,
        })
    }
}

/// The rows whose neighbours are asked for together, each batch ascending.
fn batches(remote: &RemoteRows<'_>, all: &[Row]) -> Vec<Vec<Row>> {
    if consider(&remote.link.context, remote.link.routed_width(), all.len()).is_some() {
        return all.chunks(QUERIES_IN_BATCH).map(<[Row]>::to_vec).collect();
    }
    // A batch of whole blocks meets each other block once.
    let rows_of = |blocks: Vec<&Block<'_>>| {
        let mut rows: Vec<Row> = blocks
            .iter()
            .flat_map(|block| &block.rows)
            .copied()
            .collect();
        rows.sort_unstable();
        rows
    };
    (batched(&remote.blocks, |block| block.rows.len(), QUERIES_AT_ONCE)
        .into_iter()
        .map(rows_of))
    .collect()
}

impl DistinctRows for RemoteDistinct<'_> {
    fn leaders(&self) -> Vec<Row> {
        self.leaders.clone()
    }

    fn restrict(self, rows: &[Row], labels: Labels) -> Result<Self> {
        let remote = RemoteRows {
            labels,
            ..self.remote.only(rows)?
        };
        drop((self.remote, self.votes));
        Self::new(remote, self.table)
    }

    fn estimates(self, rng: &mut Rng) -> Result<Estimates> {
        let labels = &self.remote.labels;
        let (parts, rngs): (Vec<Vec<Row>>, Vec<Rng>) = deal(labels, rng).into_iter().unzip();
        let parts: Vec<&[Row]> = parts.iter().map(Vec::as_slice).collect();
        let found = on_parts(&self.remote, Judging::NAME, &parts, |at, part| {
            Ok(Judging {
                part,
                table: self.table.clone(),
                classes: values_at(labels.classes(), parts[at]),
                votes: parts[at]
                    .iter()
                    .map(|&row| self.votes[row as usize].clone())
                    .collect(),
                rng: rngs[at].clone(),
            })
        })?;
        let mut estimates = vec![Vec::new(); labels.n_rows()];
        for (&row, mut own) in parts.into_iter().flatten().zip(found.into_iter().flatten()) {
            own.iter_mut()
                .for_each(|each| each.class = labels.code(each.class));
            estimates[row as usize] = own;
        }
        Ok(estimates)
    }
}

/// Random parts with like shares of each class, each ascending and with its generator.
fn deal(labels: &Labels, rng: &mut Rng) -> Vec<(Vec<Row>, Rng)> {
    let mut rows: Vec<Row> = (0..labels.n_rows() as Row).collect();
    let n_parts = rows.len().div_ceil(PART_ROWS);
    if n_parts == 1 {
        return vec![(rows, rng.clone())];
    }
    rng.shuffle(&mut rows);
    let rows = labels.by_class(&rows).concat();
    let part = |first: usize| {
        let mut part: Vec<Row> = rows[first..].iter().step_by(n_parts).copied().collect();
        part.sort_unstable();
        (part, Rng::new(rng.next_u64()))
    };
    (0..n_parts).map(part).collect()
}

/// Makes the models' estimates for one part. The classes in the job and in its reply are numbered
/// as in the whole table.
#[derive(Serialize, Deserialize)]
pub(super) struct Judging {
    part: Part,
    table: Option<Geometry>,
    classes: Vec<Class>,
    votes: Vec<Probabilities>,
    rng: Rng,
}

impl Job for Judging {
    const NAME: &'static str = "judging the labels";
    type Reply = Estimates;

    fn run(mut self, inputs: Inputs<'_>) -> Result<Estimates> {
        same_length("classes", self.part.len(), self.classes.len())?;
        same_length("votes", self.part.len(), self.votes.len())?;
        let in_geometry = |geometry| points(geometry, &inputs.blocks, &[&self.part]);
        let labels = Labels::in_code_order(&self.classes);
        let present: Vec<Class> = (0..labels.n_classes() as Class)
            .map(|class| labels.code(class))
            .collect();
        // A neighbour's class may be absent from the part. Those are numbered after its own.
        let n_present = present.len() as Class;
        for (class, _) in self.votes.iter_mut().flatten() {
            *class = present
                .binary_search(class)
                .map_or(n_present + *class, |at| at as Class);
        }
        let table = self.table.as_ref().map(in_geometry).transpose()?;
        let engine = Engine::new(in_geometry(&inputs.geometry)?, labels, inputs.context);
        let votes = |row: Row| self.votes[row as usize].clone();
        let mut estimates = estimate_classes(&engine, table.as_ref(), votes, &mut self.rng)?;
        for each in estimates.iter_mut().flatten() {
            each.class =
                (each.class.checked_sub(n_present)).unwrap_or_else(|| present[each.class as usize]);
        }
        Ok(estimates)
    }
}
