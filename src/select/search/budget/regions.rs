//! Cuts a large sample into regions that are searched apart, which bounds the memory.

use crate::Result;
use crate::data::Row;
use crate::select::shared::halves;
use crate::select::{Quota, Store};

/// A little more than the largest sample that a small size asks for.
const MAX_REGION_ROWS: usize = 110_000;

/// Each region's rows, ascending, with its share of the quota.
pub(super) fn regions(
    store: Store<'_>,
    rows: Vec<Row>,
    quota: Quota,
) -> Result<Vec<(Vec<Row>, Quota)>> {
    if rows.len() <= MAX_REGION_ROWS {
        return Ok(vec![(rows, quota)]);
    }
    let (near, far) = halves(store, &rows)?;
    let sizes = |rows| -> Vec<usize> {
        let classes = store.search().labels().by_class(rows);
        classes.iter().map(Vec::len).collect()
    };
    let (near_quota, far_quota) = quota.divide(&sizes(&near), &sizes(&rows));
    let mut found = regions(store, near, near_quota)?;
    found.extend(regions(store, far, far_quota)?);
    Ok(found)
}
