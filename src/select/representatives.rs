//! For each row, the kept row of its class that stands for it.

use serde::{Deserialize, Serialize};

use super::selection::in_callers_order;
use super::shared::{batched, values_at};
use super::{PartJob, Selection, Store};
use crate::Result;
use crate::data::Row;
use crate::neighbors::approximate::ALWAYS_EXACT_UP_TO;
use crate::neighbors::{Engine, Side};
use crate::runtime::same_length;

/// Finds the representatives in some whole classes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Representatives {
    is_kept: Vec<bool>,
}

impl PartJob for Representatives {
    const NAME: &'static str = "representatives";
    type Reply = Vec<Option<Row>>;

    fn run(self, part: &Engine) -> Result<Self::Reply> {
        nearest_kept(Store::Local(part), &self.is_kept)
    }
}

/// See [`Prepared::representatives`](super::Prepared::representatives).
pub(crate) fn representatives(
    store: Store<'_>,
    order: &[Row],
    selection: &Selection,
) -> Result<Vec<Option<usize>>> {
    same_length(
        "rows in the selection",
        order.len(),
        selection.reasons.len(),
    )?;
    let is_kept: Vec<bool> = order
        .iter()
        .map(|&row| selection.reasons[row as usize].is_kept())
        .collect();
    let found = store
        .search()
        .context()
        .install(|| nearest_kept(store, &is_kept))?;
    let callers = |row: Option<Row>| Some(order[row? as usize] as usize);
    Ok(in_callers_order(
        &found.into_iter().map(callers).collect::<Vec<_>>(),
        order,
    ))
}

fn nearest_kept(store: Store<'_>, is_kept: &[bool]) -> Result<Vec<Option<Row>>> {
    let (search, all): (_, Vec<Row>) = (store.search(), (0..is_kept.len() as Row).collect());
    let mut found: Vec<Option<Row>> = all
        .iter()
        .map(|&row| is_kept[row as usize].then_some(row))
        .collect();
    let mut classes = search.labels().by_class(&all);
    // A search on a cluster visits every block, which is too much for each of many small classes.
    if let Store::Remote(remote) = store {
        let most = search
            .context()
            .recall()
            .map_or(usize::MAX, |_| ALWAYS_EXACT_UP_TO);
        let small = classes.extract_if(.., |rows| rows.len() <= remote.part_rows().min(most));
        let job = |classes: Vec<Vec<Row>>| {
            let rows = classes.concat();
            let is_kept = values_at(is_kept, &rows);
            (rows, Representatives { is_kept })
        };
        let jobs: Vec<_> = batched(small, Vec::len, remote.part_rows())
            .into_iter()
            .map(job)
            .collect();
        for ((rows, _), nearest) in jobs.iter().zip(remote.run_parts(&jobs)?) {
            for (&row, near) in rows.iter().zip(nearest) {
                found[row as usize] = near.map(|at| rows[at as usize]);
            }
        }
    }
    let n_removed = classes
        .iter()
        .flatten()
        .filter(|&&row| !is_kept[row as usize])
        .count();
    let stage = search.context().stage(Representatives::NAME, n_removed);
    for rows in classes {
        let (kept, removed): (Vec<Row>, Vec<Row>) =
            rows.iter().partition(|&&row| is_kept[row as usize]);
        if !kept.is_empty() {
            let lists = search.nearest(&removed, &kept, 1, Side::Any)?;
            for (&row, nearest) in removed.iter().zip(lists.iter()) {
                found[row as usize] = nearest.first().map(|neighbor| neighbor.row);
            }
        }
        stage.advance(removed.len())?;
    }
    Ok(found)
}
