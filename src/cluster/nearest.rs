//! The k nearest rows: which blocks an exact search joins, and the lists that any join gives.

use super::join::{Join, JoinBlock, NO_QUERY, RowRoles};
use super::ledger::{Place, Question, Strategy, records};
use super::remote::RemoteRows;
use crate::Result;
use crate::data::Row;
use crate::neighbors::{Neighbors, Side};

/// If the queries or the offered rows would fill at most one in this many of a block's places, they
/// move to a block of their own. The jobs then grow with the number of blocks, not with its square.
const FEW_IN_BLOCK: usize = 4;
/// With fewer blocks than this, that is not worth the moving.
const MANY_BLOCKS: usize = 5;

pub(super) fn nearest(
    remote: &RemoteRows<'_>,
    queries: &[Row],
    among: &[Row],
    (k, side): (usize, Side),
    strategy: Strategy,
) -> Result<Neighbors> {
    let k = k.min(among.len()).max(1);
    if queries.is_empty() || among.is_empty() {
        return Neighbors::empty(queries.len(), k);
    }
    let link = &remote.link;
    let join = Join::new(remote, Question::Nearest { k, side, strategy });
    let roles = RowRoles::new(link.n_rows, queries, among);
    let few_ask = queries.len() <= among.len();
    let few = if few_ask { queries } else { among };
    let is_worth_moving =
        few.len() * FEW_IN_BLOCK <= link.block_rows && remote.blocks.len() >= MANY_BLOCKS;
    if !(is_worth_moving || matches!(strategy, Strategy::Scan)) {
        return lists(
            &join,
            join.open_all(|row| roles.of(row))?,
            (queries.len(), k),
        );
    }
    let only = |asks: bool| {
        let roles = &roles;
        move |row| {
            if asks {
                (roles.of(row).0, false)
            } else {
                (NO_QUERY, roles.of(row).1)
            }
        }
    };
    let mut blocks = join.open_all(only(!few_ask))?;
    let block = link.block_of(&remote.blocks, few)?;
    blocks.extend(join.open((&block, &[]), only(few_ask))?);
    lists(&join, blocks, (queries.len(), k))
}

/// Runs a join of so many queries for `k` rows each.
pub(super) fn lists<'a>(
    join: &Join<'_, 'a>,
    blocks: Vec<JoinBlock<'a>>,
    (n_queries, k): (usize, usize),
) -> Result<Neighbors> {
    let mut lists = Neighbors::empty(n_queries, k)?;
    join.run(blocks, |queries, answers| {
        for (&query, found) in queries
            .iter()
            .zip(records::<Place>(answers)?.chunks_exact(k))
        {
            if query != NO_QUERY {
                (lists.places_mut(query as usize).iter_mut().zip(found))
                    .for_each(|(place, &found)| *place = found.into());
            }
        }
        Ok(())
    })?;
    Ok(lists)
}
