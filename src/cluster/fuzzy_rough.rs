//! The two passes of FRIS and FRPS that are not neighbour queries.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::block::Block;
use super::gathered::{RowRef, row_refs};
use super::job::{Inputs, Job, decode};
use super::remote::RemoteRows;
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::neighbors::Neighbor;
use crate::select::edition::fuzzy_rough::{aggregate, gains, map_denominators};
use crate::select::shared::{Aggregation, FuzzyOperators, TrackedRow};
use crate::{Error, Result};

/// For each row of a batch, the denominators of its enemies in a block that can affect its α.
#[derive(Serialize, Deserialize)]
pub(super) struct Denominators {
    operators: FuzzyOperators,
    row_refs: [Vec<RowRef>; 2],
}

impl Job for Denominators {
    const NAME: &'static str = "measuring enemies";
    type Reply = Vec<Vec<f64>>;

    fn run(self, inputs: Inputs<'_>) -> Result<Self::Reply> {
        let gathered = inputs.gather(&self.row_refs)?;
        let [queries, among] = self.row_refs.map(|row_refs| gathered.locals(&row_refs));
        let keep = |all: &mut [ReducedDistance], _: &mut Vec<ReducedDistance>| match self
            .operators
            .aggregation
        {
            Aggregation::Max => all.iter().min().map(|least| least.0).into_iter().collect(),
            Aggregation::Owa => bytemuck::cast_slice(all).to_vec(),
        };
        map_denominators(self.operators, &gathered.engine, &queries, &among, keep)
    }
}

/// α for each row of a batch, from every block's [`Denominators`].
#[derive(Serialize, Deserialize)]
pub(super) struct Critical(FuzzyOperators);

impl Job for Critical {
    const NAME: &'static str = "critical values";
    type Reply = Vec<f64>;

    fn run(self, inputs: Inputs<'_>) -> Result<Vec<f64>> {
        let mut lists: Vec<Vec<ReducedDistance>> = Vec::new();
        for reply in inputs.replies {
            let parts: Vec<Vec<f64>> = decode(reply)?;
            lists.resize(parts.len(), Vec::new());
            for (list, part) in lists.iter_mut().zip(parts) {
                list.extend(part.into_iter().map(ReducedDistance));
            }
        }
        let mut spare = Vec::new();
        Ok((lists
            .iter_mut()
            .map(|list| aggregate(self.0, list, &mut spare)))
        .collect())
    }
}

/// [`gains`] for the tracked rows of one block, while one run of rows joins.
#[derive(Serialize, Deserialize)]
pub(super) struct Gains {
    /// Of the tracked rows, and of the run in its order.
    row_refs: [Vec<RowRef>; 2],
    tracked_rows: Vec<TrackedRow>,
}

impl Job for Gains {
    const NAME: &'static str = "levels";
    /// The gains, and the tracked rows whose nearest member changed.
    type Reply = (Vec<i32>, Vec<TrackedRow>);

    fn run(self, inputs: Inputs<'_>) -> Result<Self::Reply> {
        let gathered = inputs.gather(&self.row_refs)?;
        let renumber = |tracked: &TrackedRow, number: &dyn Fn(Row) -> Row| TrackedRow {
            row: number(tracked.row),
            nearest: Neighbor {
                row: number(tracked.nearest.row),
                ..tracked.nearest
            },
            ..*tracked
        };
        let before: Vec<TrackedRow> = (self.tracked_rows.iter())
            .map(|tracked| renumber(tracked, &|row| gathered.local(row)))
            .collect();
        let mut after = before.clone();
        let gains = gains(
            &gathered.engine,
            &gathered.locals(&self.row_refs[1]),
            &mut after,
        )?;
        let changed = (after.iter().zip(&before))
            .filter(|(after, before)| after.nearest != before.nearest)
            .map(|(tracked, _)| renumber(tracked, &|row| gathered.global(row)));
        Ok((gains, changed.collect()))
    }
}

/// OWA sorts all of a row's enemies, so a batch has as many rows as one worker can sort for.
pub(super) fn critical_values(
    remote: &RemoteRows<'_>,
    operators: FuzzyOperators,
) -> Result<Vec<f64>> {
    let link = &remote.link;
    let per_row = match operators.aggregation {
        Aggregation::Max => remote.blocks.len(),
        Aggregation::Owa => link.n_rows,
    };
    if operators.aggregation == Aggregation::Owa && per_row > remote.list_len {
        let what = "rows for OWA, which sorts a row's enemies in one worker's memory";
        return Err(Error::Limit {
            what,
            found: per_row,
            limit: remote.list_len,
        });
    }
    let size = (remote.list_len / per_row).max(1);
    let batches: Vec<_> = (remote.blocks.iter())
        .flat_map(|block| {
            (0..block.rows.len())
                .step_by(size)
                .map(move |start| (block, start..block.rows.len().min(start + size)))
        })
        .collect();
    let mut alphas = vec![0.0; link.n_rows];
    link.for_each(
        &mut alphas,
        batches.into_iter(),
        |_, (block, positions)| {
            let batch = link.take(block, positions.clone().map(|at| at as u32).collect())?;
            let measure = |other: &Block<'_>| {
                let row_refs =
                    [&batch.rows, &other.rows].map(|rows| row_refs(rows, &remote.labels));
                Denominators {
                    operators,
                    row_refs,
                }
            };
            let parts = (remote.blocks.iter())
                .map(|other| link.start(&measure(other), &[&batch.handle, &other.handle]));
            Ok(Some((Critical(operators), parts.collect::<Result<_>>()?)))
        },
        |alphas, (block, positions), found| {
            for (&row, alpha) in block.rows[positions].iter().zip(found) {
                alphas[row as usize] = alpha;
            }
        },
    )?;
    Ok(alphas)
}

/// The subset grows by a run at a time, and each run passes by every block.
pub(super) fn gains_in_runs(
    remote: &RemoteRows<'_>,
    order: &[Row],
    tracked_rows: &mut [TrackedRow],
) -> Result<Vec<i32>> {
    let link = &remote.link;
    let stage = link.context.stage(Gains::NAME, order.len());
    let (mut place_of, mut turn_of) = (vec![None; link.n_rows], vec![0; link.n_rows]);
    (0u32..)
        .zip(&*tracked_rows)
        .for_each(|(at, w)| place_of[w.row as usize] = Some(at));
    (0u32..)
        .zip(order)
        .for_each(|(turn, &row)| turn_of[row as usize] = turn);
    let (mut all_gains, mut tracked_rows) = (vec![0; order.len()], tracked_rows);
    let runs = link.regroup(&remote.blocks, order.chunks(link.block_rows))?;
    for (run, gains) in runs.into_iter().zip(all_gains.chunks_mut(link.block_rows)) {
        let mut joining = row_refs(&run.rows, &remote.labels);
        joining.sort_unstable_by_key(|row_ref| turn_of[row_ref.row as usize]);
        link.for_each(
            &mut tracked_rows,
            remote.blocks.iter(),
            |all, block| {
                let (in_block, tracked_rows): (Vec<_>, Vec<_>) =
                    row_refs(&block.rows, &remote.labels)
                        .into_iter()
                        .filter_map(|row_ref| {
                            Some((row_ref, all[place_of[row_ref.row as usize]? as usize]))
                        })
                        .filter(|(_, tracked)| !tracked.is_settled())
                        .unzip();
                let inputs = vec![Arc::clone(&block.handle), Arc::clone(&run.handle)];
                let row_refs = [in_block, joining.clone()];
                Ok((!tracked_rows.is_empty()).then_some((
                    Gains {
                        row_refs,
                        tracked_rows,
                    },
                    inputs,
                )))
            },
            |all, _, (found, changed)| {
                gains
                    .iter_mut()
                    .zip(found)
                    .for_each(|(gain, part)| *gain += part);
                for tracked in changed {
                    if let Some(at) = place_of[tracked.row as usize] {
                        all[at as usize] = tracked;
                    }
                }
            },
        )?;
        stage.advance(gains.len())?;
    }
    Ok(all_gains)
}
