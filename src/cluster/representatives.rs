//! The most central row of each group: the nearest to its mean, or else its medoid.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::gathered::{RowRef, row_refs};
use super::job::{Inputs, Job};
use super::remote::RemoteRows;
use crate::Result;
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::neighbors::{Neighbor, Search};
use crate::numeric::ExactSum;

/// A block's rows, by group.
type ByGroup = BTreeMap<usize, Vec<RowRef>>;

fn all_row_refs<'s>(groups: impl Iterator<Item = &'s Vec<RowRef>>) -> Vec<RowRef> {
    groups.flatten().copied().collect()
}

/// Each group's sum in each column in use.
#[derive(Serialize, Deserialize)]
pub(super) struct GroupSums(ByGroup);

impl Job for GroupSums {
    const NAME: &'static str = "finding means";
    type Reply = Vec<(usize, Vec<ExactSum>)>;

    fn run(self, inputs: Inputs<'_>) -> Result<Self::Reply> {
        let gathered = inputs.gather(&[all_row_refs(self.0.values())])?;
        let points = gathered.engine.points();
        let sums = |row_refs: &Vec<RowRef>| {
            let mut sums = vec![ExactSum::default(); points.width()];
            for row in gathered.locals(row_refs) {
                points.row(row).for_each(|column, x| sums[column].add(x));
            }
            sums
        };
        Ok((self
            .0
            .iter()
            .map(|(&group, row_refs)| (group, sums(row_refs))))
        .collect())
    }
}

/// Each group's nearest row to its mean. The means are in the order of the groups.
#[derive(Serialize, Deserialize)]
pub(super) struct NearestToMeans(ByGroup, Vec<Vec<f64>>);

impl Job for NearestToMeans {
    const NAME: &'static str = "finding central rows";
    type Reply = Vec<(usize, f64, Row)>;

    fn run(self, inputs: Inputs<'_>) -> Result<Self::Reply> {
        let gathered = inputs.gather(&[all_row_refs(self.0.values())])?;
        let nearest = |((&group, row_refs), mean): ((&usize, &Vec<RowRef>), &Vec<f64>)| {
            let rdist = |row| gathered.engine.points().rdist_to(mean, gathered.local(row));
            let (rdist, row) = row_refs
                .iter()
                .map(|row_ref| (rdist(row_ref.row), row_ref.row))
                .min()?;
            Some((group, rdist.0, row))
        };
        Ok(self.0.iter().zip(&self.1).filter_map(nearest).collect())
    }
}

/// Carries on each row's sum of distances, over the next rows of its group, which are ascending.
#[derive(Serialize, Deserialize)]
pub(super) struct DistanceSums {
    rows: ByGroup,
    /// In the order of `rows`.
    sums: Vec<f64>,
    next: ByGroup,
}

impl Job for DistanceSums {
    const NAME: &'static str = "finding medoids";
    type Reply = Vec<(Row, f64)>;

    fn run(self, inputs: Inputs<'_>) -> Result<Self::Reply> {
        let gathered = inputs.gather(&[
            all_row_refs(self.rows.values()),
            all_row_refs(self.next.values()),
        ])?;
        let (metric, mut rdists, mut carried) = (gathered.engine.metric(), Vec::new(), Vec::new());
        let mut sums = self.sums.iter();
        for (group, row_refs) in &self.rows {
            let others = gathered.locals(self.next.get(group).into_iter().flatten());
            let packed = gathered.engine.pack(&others);
            for (row_ref, &sum) in row_refs.iter().zip(sums.by_ref()) {
                let row = gathered.local(row_ref.row);
                packed.rdists_from(row, &mut rdists);
                let terms = rdists
                    .iter()
                    .zip(&others)
                    .filter(|&(_, &other)| other != row);
                carried.push((
                    row_ref.row,
                    terms.fold(sum, |sum, (rdist, _)| sum + rdist.distance(metric)),
                ));
            }
        }
        Ok(carried)
    }
}

pub(super) fn representatives(remote: &RemoteRows<'_>, groups: &[Vec<Row>]) -> Result<Vec<Row>> {
    let mut group_of = vec![None; remote.link.n_rows];
    // The representative of one or two rows is the first.
    for (group, rows) in (0u32..).zip(groups).filter(|(_, rows)| rows.len() > 2) {
        for &row in rows {
            group_of[row as usize] = Some(group);
        }
    }
    let split = |rows: &[Row]| {
        let mut split = ByGroup::new();
        for row_ref in row_refs(rows, &remote.labels) {
            if let Some(group) = group_of[row_ref.row as usize] {
                split.entry(group as usize).or_default().push(row_ref);
            }
        }
        for row_refs in split.values_mut() {
            row_refs.sort_unstable_by_key(|row_ref| row_ref.row);
        }
        split
    };
    let candidates = if remote.has_coordinates {
        nearest_to_means(remote, groups, &split)?
    } else {
        distance_sums(remote, groups, &split)?
    };
    let first = |rows: &Vec<Row>| Neighbor {
        row: rows[0],
        ..Neighbor::NONE
    };
    let mut best: Vec<Neighbor> = groups.iter().map(first).collect();
    for (group, value, row) in candidates {
        best[group] = best[group].min(Neighbor {
            rdist: ReducedDistance(value),
            row,
        });
    }
    Ok(best.iter().map(|best| best.row).collect())
}

fn nearest_to_means(
    remote: &RemoteRows<'_>,
    groups: &[Vec<Row>],
    split: &dyn Fn(&[Row]) -> ByGroup,
) -> Result<Vec<(usize, f64, Row)>> {
    let (blocks, members): (Vec<_>, Vec<_>) = (remote.blocks.iter())
        .map(|block| (&block.handle, split(&block.rows)))
        .filter(|(_, groups)| !groups.is_empty())
        .unzip();
    let mut sums =
        vec![vec![ExactSum::default(); remote.link.geometry.columns.len()]; groups.len()];
    let parts = remote
        .link
        .map(blocks.iter().copied(), |at| GroupSums(members[at].clone()))?;
    for (group, part) in parts.iter().flatten() {
        sums[*group]
            .iter_mut()
            .zip(part)
            .for_each(|(sum, part)| sum.merge(part));
    }
    let mean = |&group: &usize| {
        let size = groups[group].len() as f64;
        sums[group].iter().map(|sum| sum.value() / size).collect()
    };
    let job =
        |at: usize| NearestToMeans(members[at].clone(), members[at].keys().map(mean).collect());
    Ok(remote.link.map(blocks.iter().copied(), job)?.concat())
}

/// Floating-point sums do not merge, so each group's rows pass by every block in their order.
fn distance_sums(
    remote: &RemoteRows<'_>,
    groups: &[Vec<Row>],
    split: &dyn Fn(&[Row]) -> ByGroup,
) -> Result<Vec<(usize, f64, Row)>> {
    let (link, order) = (&remote.link, groups.concat());
    let stage = link.context.stage(DistanceSums::NAME, order.len());
    let members: Vec<ByGroup> = remote
        .blocks
        .iter()
        .map(|block| split(&block.rows))
        .collect();
    let mut sums = vec![0.0; link.n_rows];
    for run in link.regroup(&remote.blocks, order.chunks(link.block_rows))? {
        let next = split(&run.rows);
        let plan = |sums: &Vec<f64>, &block: &usize| {
            let rows: ByGroup = (next.keys())
                .filter_map(|&group| Some((group, members[block].get(&group)?.clone())))
                .collect();
            let sums: Vec<f64> = rows
                .values()
                .flatten()
                .map(|row_ref| sums[row_ref.row as usize])
                .collect();
            let inputs = vec![
                Arc::clone(&remote.blocks[block].handle),
                Arc::clone(&run.handle),
            ];
            if sums.is_empty() {
                return Ok(None);
            }
            let next = next.clone();
            Ok(Some((DistanceSums { rows, sums, next }, inputs)))
        };
        link.for_each(&mut sums, 0..members.len(), plan, |sums, _, carried| {
            for (row, sum) in carried {
                sums[row as usize] = sum;
            }
        })?;
        stage.advance(run.rows.len())?;
    }
    let mut totals = Vec::new();
    for (&group, row_refs) in members.iter().flatten() {
        totals.extend(
            row_refs
                .iter()
                .map(|row_ref| (group, sums[row_ref.row as usize], row_ref.row)),
        );
    }
    Ok(totals)
}
