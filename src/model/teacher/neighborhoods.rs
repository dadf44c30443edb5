//! Each row's nearest other rows, without their distances, which would take four times the memory.

use crate::data::Row;
use crate::limits::reserved;
use crate::neighbors::approximate::{QUERIES_IN_BATCH, consider};
use crate::neighbors::{Engine, Neighbor, Neighbors, Search, Side};
use crate::{Result, Stage};

/// With the row itself these are 32, which `PackedRows` measures as one group.
pub(crate) const NEIGHBORS: usize = 31;
/// A search takes 32 bytes for each neighbour, so it is asked for only this many at once.
const PLACES_AT_ONCE: usize = 1 << 19;

/// Appends each list's neighbours, and `vacant` for each place that it leaves empty.
fn store<T: Copy>(
    lists: &Neighbors,
    (vacant, convert): (T, impl Fn(&Neighbor) -> T),
    places: &mut Vec<T>,
) {
    for found in lists.iter() {
        places.extend(found.iter().map(&convert));
        places.extend(std::iter::repeat_n(vacant, lists.width() - found.len()));
    }
}

/// Every row's `k` nearest in `among`, stored compactly by `convert`, and the length of each list.
/// A row is not its own neighbour, so its list may be one short, and is then padded with `vacant`.
/// Each row advances `stage` by one.
pub(crate) fn nearest_as<T: Copy>(
    engine: &Engine,
    among: &[Row],
    k: usize,
    (vacant, convert): (T, impl Fn(&Neighbor) -> T),
    stage: &Stage<'_>,
) -> Result<(Vec<T>, usize)> {
    let all: Vec<Row> = (0..engine.labels().n_rows() as Row).collect();
    let width = k.min(among.len());
    let mut places = reserved("the neighbour lists", all.len(), width)?;
    // Each batch builds a new index of `among`, so batches are as large as `among` while their
    // lists take less memory than the rows do.
    let most = (PLACES_AT_ONCE / width).max(among.len().min(places_beside(engine) / width));
    let at_once = match consider(
        engine.context(),
        engine.points().routed_width(),
        among.len(),
    ) {
        Some(_) => QUERIES_IN_BATCH,
        None => all.len().div_ceil(all.len().div_ceil(most)),
    };
    for queries in all.chunks(at_once) {
        let lists = engine.nearest(queries, among, width, Side::Any)?;
        store(&lists, (vacant, &convert), &mut places);
        stage.advance(queries.len())?;
    }
    Ok((places, width))
}

/// How many neighbours can be searched for in as much memory as the rows take.
fn places_beside(engine: &Engine) -> usize {
    engine.points().n_bytes() / 32
}

#[derive(Debug)]
pub(crate) struct Neighborhoods {
    rows: Vec<Row>,
    width: usize,
}

impl Neighborhoods {
    pub fn find(engine: &Engine) -> Result<Self> {
        let all: Vec<Row> = (0..engine.labels().n_rows() as Row).collect();
        let width = NEIGHBORS.min(all.len());
        let as_row = (Row::MAX, |near: &Neighbor| near.row);
        let is_too_large =
            match consider(engine.context(), engine.points().routed_width(), all.len()) {
                Some(_) => all.len() > QUERIES_IN_BATCH,
                None => all.len() * width > PLACES_AT_ONCE.max(places_beside(engine)),
            };
        if is_too_large {
            let stage = engine.context().stage("finding neighbours", all.len());
            let (rows, width) = nearest_as(engine, &all, width, as_row, &stage)?;
            return Ok(Self { rows, width });
        }
        // In one call, the engine estimates each pair once for both rows, and reports its own progress.
        let mut rows = reserved("the neighbour lists", all.len(), width)?;
        store(
            &engine.nearest(&all, &all, width, Side::Any)?,
            as_row,
            &mut rows,
        );
        Ok(Self { rows, width })
    }

    /// Nearest first.
    pub fn of(&self, row: Row) -> &[Row] {
        let places = &self.rows[row as usize * self.width..][..self.width];
        places.strip_suffix(&[Row::MAX]).unwrap_or(places)
    }
}
