//! Cuts many rows into two halves of near ones.

use crate::Result;
use crate::data::Row;
use crate::select::Store;

/// Splits ascending rows at the median along the line between two distant ones. Only exact distances
/// are used, so the halves are the same on every machine.
pub(crate) fn halves(store: Store<'_>, rows: &[Row]) -> Result<(Vec<Row>, Vec<Row>)> {
    const TRIED: usize = 64;
    let farthest = |from: Row| -> Result<Row> {
        let tried = store
            .rdists_from(from, &rows[..TRIED])?
            .into_iter()
            .zip(rows);
        Ok(tried.max().map_or(from, |(_, &row)| row))
    };
    let start = farthest(rows[0])?;
    let (to_start, to_end) = (
        store.rdists_from(start, rows)?,
        store.rdists_from(farthest(start)?, rows)?,
    );
    let along = to_start.iter().zip(to_end).map(|(a, b)| a.0 - b.0);
    let mut places: Vec<(f64, Row)> = along.zip(rows.iter().copied()).collect();
    let middle = rows.len() / 2;
    places.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let ascending = |places: &[(f64, Row)]| {
        let mut rows: Vec<Row> = places.iter().map(|place| place.1).collect();
        rows.sort_unstable();
        rows
    };
    Ok((ascending(&places[..middle]), ascending(&places[middle..])))
}
