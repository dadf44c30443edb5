//! Counts within radii, which add up over the blocks.

use super::join::{Join, NO_QUERY, RowRoles};
use super::ledger::{Count, Question, records};
use super::remote::RemoteRows;
use crate::Result;
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::neighbors::LocalCounts;

pub(super) fn local_counts(
    remote: &RemoteRows<'_>,
    queries: &[Row],
    among: &[Row],
    radii: &[ReducedDistance],
    weights: Option<&[u32]>,
) -> Result<LocalCounts> {
    let join = Join {
        radii,
        weights: weights.unwrap_or_default(),
        ..Join::new(remote, Question::Counts)
    };
    let roles = RowRoles::new(remote.link.n_rows, queries, among);
    let mut counts = LocalCounts {
        reach: vec![0; queries.len()],
        cover: vec![0; queries.len()],
    };
    join.run(join.open_all(|row| roles.of(row))?, |queries, answers| {
        for (&query, &Count { reach, cover }) in queries.iter().zip(records(answers)?) {
            if query != NO_QUERY {
                (counts.reach[query as usize], counts.cover[query as usize]) = (reach, cover);
            }
        }
        Ok(())
    })?;
    Ok(counts)
}
