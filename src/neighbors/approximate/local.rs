//! Approximate search by the rows of an index in this process.

use super::cell::Source;
use super::returns::BothWays;
use super::scan::{Asker, CellScan};
use super::{ApproximateSearch, Groups, Probing, Roles, Trial};
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::neighbors::index::Index;
use crate::neighbors::thinning::thin;
use crate::neighbors::{Engine, Neighbor, Neighbors, Side};
use crate::{Context, Error, Result};

/// The rows that a few queries meet together, when they meet all.
const ROWS_IN_CHUNK: usize = 2048;
/// Up to so many queries are few.
pub(crate) const FEW_QUERIES: usize = 4096;

pub(in crate::neighbors) struct Local<'a> {
    pub index: &'a Index,
    pub context: &'a Context,
}

/// The rows of an index, for a search whose neighbours are about `radius` away.
pub(super) fn source<'a>(
    index: &'a Index,
    radius: ReducedDistance,
    context: &Context,
) -> Result<Source<'a>> {
    let sketch = index.full_sketch(context).ok_or(Error::Cancelled)?;
    let is_coded = (index.quantizer(context))
        .is_some_and(|quantizer| quantizer.resolves(sketch.estimate_of(radius)));
    let coded = if is_coded {
        index.coded(context)?
    } else {
        None
    };
    Ok(Source { sketch, coded })
}

/// The rows that a search for `k` need be shown.
fn shown(index: &Index, among: &[Row], k: usize) -> Vec<Row> {
    (index.duplicates()).map_or_else(
        || among.to_vec(),
        |duplicates| thin(duplicates, among, k + 1),
    )
}

/// For each cell, the rows that probe it first, and those that probe it later.
pub(super) fn guests(probes: &Groups, rows: &[Row], n_cells: usize) -> Result<[Groups; 2]> {
    let each = || rows.iter().map(|&row| (probes.of(row as usize), row));
    let first = || each().filter_map(|(cells, row)| Some((*cells.first()?, row)));
    let later =
        || each().flat_map(|(cells, row)| cells.iter().skip(1).map(move |&cell| (cell, row)));
    Ok([
        Groups::collect(n_cells, first)?,
        Groups::collect(n_cells, later)?,
    ])
}

/// The queries with their places, those of one home together.
pub(super) fn askers<'p>(
    queries: &[Row],
    places: &'p mut [Neighbor],
    home: impl Fn(Row) -> u32 + Sync,
    n_cells: usize,
) -> Result<Vec<Asker<'p>>> {
    let by_home = Groups::collect(n_cells, || queries.iter().map(|&row| home(row)).zip(0..))?;
    let mut lists: Vec<_> = places
        .chunks_exact_mut(places.len() / queries.len())
        .collect();
    let asker = |&at: &u32| {
        (
            queries[at as usize],
            std::mem::take(&mut lists[at as usize]),
        )
    };
    Ok(by_home.entries.iter().map(asker).collect())
}

/// Offers to each query's share of `places` the nearest of the rows that it meets. `homes` and
/// `probes` are indexed by row.
fn scan_probes(
    (index, context): (&Index, &Context),
    (homes, probes, n_cells): (&[u32], &Groups, usize),
    (roles, side): (Roles<'_>, Side),
    places: &mut [Neighbor],
) -> Result<()> {
    let Roles {
        queries,
        among,
        both_ways,
        radius,
    } = roles;
    let (mut rows, mut offered) = (
        shown(index, among, places.len() / queries.len()),
        vec![false; homes.len()],
    );
    rows.iter().for_each(|&row| offered[row as usize] = true);
    if both_ways {
        rows.extend(queries.iter().filter(|&&row| !offered[row as usize]));
    }
    let residents = Groups::collect(n_cells, || {
        rows.iter().map(|&row| (homes[row as usize], row))
    })?;
    let askers = askers(queries, places, |row| homes[row as usize], n_cells)?;
    let source = source(index, radius, context)?;
    let scan = CellScan {
        join: &index.join(side, context),
        rows: source,
        queries: source,
        residents: &residents,
        packed: &[],
        guests: guests(probes, if both_ways { &rows } else { queries }, n_cells)?,
        both_ways: both_ways.then_some(BothWays {
            probes,
            homes,
            offered: &offered,
        }),
    };
    scan.answer(
        askers,
        (&context.stage(side.stage(), queries.len()), queries.len()),
    )
}

impl Engine {
    /// [`ApproximateSearch::exact`] on its rows.
    pub(crate) fn nearest_to_few(
        &self,
        queries: &[Row],
        among: &[Row],
        wanted: (usize, Side),
    ) -> Result<Neighbors> {
        Local {
            index: &self.index,
            context: &self.context,
        }
        .exact(queries, among, wanted)
    }

    /// [`scan_probes`] on its rows.
    pub(crate) fn scan_probes(
        &self,
        cells: (&[u32], &Groups, usize),
        asked: (Roles<'_>, Side),
        places: &mut [Neighbor],
    ) -> Result<()> {
        scan_probes((&self.index, &self.context), cells, asked, places)
    }
}

impl ApproximateSearch for Local<'_> {
    type Cells = Probing;

    fn context(&self) -> &Context {
        self.context
    }

    fn routed_width(&self) -> Option<usize> {
        self.index.points.routed_width()
    }

    fn bound(&self) -> ReducedDistance {
        self.index.tuning.bound
    }

    /// Few queries meet the rows in chunks, which spares the tree that an exact search would build.
    fn exact(&self, queries: &[Row], among: &[Row], (k, side): (usize, Side)) -> Result<Neighbors> {
        let Self { index, context } = *self;
        if !(1..=FEW_QUERIES).contains(&queries.len()) || among.is_empty() {
            return index.nearest(queries, among, (k, side), context);
        }
        let (mut residents, mut guests) = (Groups::default(), Groups::default());
        for rows in shown(index, among, k).chunks(ROWS_IN_CHUNK) {
            residents.push(rows.iter().copied());
            guests.push(queries.iter().copied());
        }
        let (source, mut lists) = (
            source(index, ReducedDistance::INFINITY, context)?,
            Neighbors::empty(queries.len(), k)?,
        );
        let scan = CellScan {
            join: &index.join(side, context),
            rows: source,
            queries: source,
            residents: &residents,
            packed: &[],
            guests: [Groups::default(), guests],
            both_ways: None,
        };
        let askers = queries
            .iter()
            .copied()
            .zip(lists.places.chunks_exact_mut(k));
        scan.answer(
            askers.collect(),
            (&context.stage("measuring recall", among.len()), among.len()),
        )?;
        Ok(lists)
    }

    fn try_out(&self, trial: Trial, truth: Neighbors) -> Result<Option<(Probing, f64)>> {
        let (points, context) = (&self.index.points, self.context);
        let probing = trial.run(trial.router(points, context)?, (points, &truth), context)?;
        Ok(probing.map(|probing| (probing.clone(), probing.recall)))
    }

    fn probe(
        &self,
        probing: &Probing,
        queries: &[Row],
        among: &[Row],
        (k, side): (usize, Side),
    ) -> Result<Neighbors> {
        let Self { index, context } = *self;
        let roles = Roles::of(probing, queries, among);
        let (homes, probes) = probing.route(&index.points, roles, context)?;
        let mut lists = Neighbors::empty(queries.len(), k)?;
        let n_cells = probing.router.n_cells();
        scan_probes(
            (index, context),
            (&homes, &probes, n_cells),
            (roles, side),
            &mut lists.places,
        )?;
        Ok(lists)
    }
}
