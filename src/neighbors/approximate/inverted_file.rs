//! The cells of an index, packed once for outside queries.

use std::sync::Arc;

use rayon::prelude::*;

use super::cell::{Cell, Source};
use super::local::{askers, guests, source};
use super::router::Router;
use super::scan::{Asker, CellScan};
use super::{Groups, Probing};
use crate::data::Row;
use crate::distance::{Points, ReducedDistance};
use crate::neighbors::index::Index;
use crate::neighbors::join::Join;
use crate::neighbors::{Neighbors, Side};
use crate::{Context, Result, Stage};

/// Queries that probe every cell together.
const THOROUGH_AT_ONCE: usize = 1024;

#[derive(Debug)]
pub(super) struct InvertedFile {
    pub router: Arc<Router>,
    /// That of the first search, which chose how the cells are packed.
    radius: ReducedDistance,
    residents: Groups,
    packed: Vec<Cell>,
}

impl InvertedFile {
    /// For these rows of the index.
    pub fn new(
        (index, rows): (&Index, &[Row]),
        probing: &Probing,
        context: &Context,
    ) -> Result<Self> {
        let (router, source) = (
            Arc::clone(&probing.router),
            source(index, probing.radius, context)?,
        );
        let stage = context.stage("finding cells", rows.len());
        let homes = router.probes((&index.points, rows), None, (context, Some(&stage)))?;
        let pairs = || homes.entries.iter().copied().zip(rows.iter().copied());
        let residents = Groups::collect(router.n_cells(), pairs)?;
        let pack = |cell: usize| {
            context
                .check()
                .map(|()| Cell::new(source, residents.of(cell), &[]))
        };
        let packed = (0..residents.len())
            .into_par_iter()
            .map(pack)
            .collect::<Result<_>>()?;
        Ok(Self {
            router,
            radius: probing.radius,
            residents,
            packed,
        })
    }

    /// The `k` nearest of the rows that each query meets up to a reach, or without one, of all rows.
    pub fn nearest(
        &self,
        index: &Index,
        queries: &Points,
        (k, reach): (usize, Option<f32>),
        context: &Context,
    ) -> Result<Neighbors> {
        let rows = source(index, self.radius, context)?;
        let sketch = &rows.sketch.of_queries(queries, context)?;
        let quantizer = (index.quantizer(context))
            .filter(|_| rows.coded.is_some() && rows.sketch.has_codes_for_sketch(sketch));
        let coded = quantizer
            .map(|quantizer| sketch.coded(quantizer, context))
            .transpose()?;
        let is_packed_alike = coded.is_some() == rows.coded.is_some();
        let mut scan = CellScan {
            join: &Join {
                queries,
                side: None,
                sketch: Some(sketch),
                ..index.join(Side::Any, context)
            },
            rows: Source {
                coded: rows.coded.filter(|_| is_packed_alike),
                ..rows
            },
            queries: Source {
                sketch,
                coded: coded.as_ref(),
            },
            residents: &self.residents,
            packed: if is_packed_alike { &self.packed } else { &[] },
            guests: Default::default(),
            both_ways: None,
        };
        let (all, n_cells): (Vec<Row>, _) =
            ((0..queries.len() as Row).collect(), self.packed.len());
        let (stage, mut lists) = (
            context.stage(Side::Any.stage(), 2 * all.len()),
            Neighbors::empty(all.len(), k)?,
        );
        if reach.is_some() {
            let probes = (self.router).probes((queries, &all), reach, (context, Some(&stage)))?;
            scan.guests = guests(&probes, &all, n_cells)?;
            let askers = askers(
                &all,
                &mut lists.places,
                |row| probes.of(row as usize)[0],
                n_cells,
            )?;
            scan.answer(askers, (&stage, all.len()))?;
        }
        let askers = (0..).zip(lists.places.chunks_exact_mut(k));
        let short = askers.filter(|(_, places)| !places[k - 1].is_some());
        meet_all(scan, short.collect(), &stage)?;
        Ok(lists)
    }
}

/// Lets these queries probe every cell.
fn meet_all(mut scan: CellScan<'_>, mut askers: Vec<Asker<'_>>, stage: &Stage<'_>) -> Result<()> {
    while !askers.is_empty() {
        let batch = askers.split_off(askers.len().saturating_sub(THOROUGH_AT_ONCE));
        scan.guests = Default::default();
        for _ in 0..scan.residents.len() {
            scan.guests[1].push(batch.iter().map(|&(row, _)| row));
        }
        scan.answer(batch, (stage, 0))?;
    }
    Ok(())
}
