//! Approximate search by an index that takes the caller's rows, and outlives its calls.
//!
//! The rows are searched in their canonical order, so that the caller's does not choose the samples.

use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;

use super::cell::{Cell, Source};
use super::local::{askers, guests, source};
use super::router::Router;
use super::scan::CellScan;
use super::{Groups, Local, Probe, Probing, Trial, could_pay, nearest};
use crate::data::{Duplicates, Labels, Row, order_by_content};
use crate::distance::{Points, ReducedDistance};
use crate::neighbors::index::Index;
use crate::neighbors::join::Join;
use crate::neighbors::{Neighbor, Neighbors, Side};
use crate::runtime::{cached, locked};
use crate::{Context, Result, Simd};

/// Queries that probe every cell together.
const SHORT_AT_ONCE: usize = 1024;

#[derive(Debug)]
pub(in crate::neighbors) struct Standing {
    /// The caller's row at each position.
    order: Vec<Row>,
    index: Index,
    cells: OnceLock<Cells>,
    /// What each number of neighbours and recall has been found to take.
    tried: Mutex<Vec<((usize, f64), Option<Probing>)>>,
}

/// What outside queries search. Of identical rows, it may hold only the first.
#[derive(Debug)]
struct Cells {
    router: Arc<Router>,
    /// That of the first search, which chose how they are packed.
    radius: ReducedDistance,
    residents: Groups,
    packed: Vec<Cell>,
}

impl Standing {
    pub fn new(points: &Points, labels: Option<&Labels>, simd: Simd) -> Result<Self> {
        let rows = (0..points.len() as Row).into_par_iter().with_min_len(1024);
        let contents: Vec<u64> = rows
            .map(|row| {
                simd.vectorize(
                    #[inline(always)]
                    || points.content_hash(row),
                )
            })
            .collect();
        let one_class = Labels::new(std::iter::repeat_n(0, points.len()));
        let order = order_by_content(&contents, labels.unwrap_or(&one_class));
        let labels = labels.map(|labels| Arc::new(labels.restrict(&order)));
        Ok(Self {
            index: Index::new(points.restrict(&order)?, labels),
            order,
            cells: OnceLock::new(),
            tried: Mutex::default(),
        })
    }

    /// Each row's nearest others, or `None` if exact search is as quick.
    pub fn own(&self, wanted: (usize, Side), context: &Context) -> Result<Option<Neighbors>> {
        let (index, rows) = (&self.index, self.index.all_rows());
        let mut queries = rows.clone();
        (self.order.iter().zip(0..)).for_each(|(&row, at)| queries[row as usize] = at);
        let lists = nearest(&Local { index, context }, &queries, &rows, wanted)?;
        Ok(lists.map(|lists| self.in_callers_numbers(lists)))
    }

    /// The nearest rows to outside queries, or `None` if exact search is as quick. No list
    /// depends on the other queries.
    pub fn outside(
        &self,
        queries: &Points,
        k: usize,
        context: &Context,
    ) -> Result<Option<Neighbors>> {
        let Some(probing) = self.probing(k, context)? else {
            return Ok(None);
        };
        context.record_recall(probing.recall);
        let cells = self.cells(&probing, context)?;
        let rows = source(&self.index, cells.radius, context)?;
        let sketch = &rows.sketch.of_queries(queries, context)?;
        let quantizer = (self.index.quantizer(context))
            .filter(|_| rows.coded.is_some() && rows.sketch.has_codes_for_sketch(sketch));
        let coded = quantizer
            .map(|quantizer| sketch.coded(quantizer, context))
            .transpose()?;
        let is_packed_alike = coded.is_some() == rows.coded.is_some();

        let (all, n_cells): (Vec<Row>, _) =
            ((0..queries.len() as Row).collect(), cells.packed.len());
        let stage = context.stage(Side::Any.stage(), 2 * all.len());
        let probes = (cells.router).probes(
            (queries, &all),
            Some(probing.reach),
            (context, Some(&stage)),
        )?;
        let mut scan = CellScan {
            join: &Join {
                queries,
                side: None,
                sketch: Some(sketch),
                ..self.index.join(Side::Any, context)
            },
            rows: Source {
                coded: rows.coded.filter(|_| is_packed_alike),
                ..rows
            },
            queries: Source {
                sketch,
                coded: coded.as_ref(),
            },
            residents: &cells.residents,
            packed: if is_packed_alike { &cells.packed } else { &[] },
            guests: guests(&probes, &all, n_cells)?,
            both_ways: None,
        };
        let mut lists = Neighbors::empty(all.len(), k)?;
        let askers = askers(
            &all,
            &mut lists.places,
            |row| probes.of(row as usize)[0],
            n_cells,
        )?;
        scan.answer(askers, (&stage, all.len()))?;

        // A query that met too few rows meets them all.
        let askers = (0..).zip(lists.places.chunks_exact_mut(k));
        let mut short: Vec<_> = askers
            .filter(|(_, places)| !places[k - 1].is_some())
            .collect();
        for short in short.chunks_mut(SHORT_AT_ONCE) {
            scan.guests = Default::default();
            (0..n_cells).for_each(|_| scan.guests[1].push(short.iter().map(|&(row, _)| row)));
            scan.answer(
                short
                    .iter_mut()
                    .map(|(row, places)| (*row, &mut **places))
                    .collect(),
                (&stage, 0),
            )?;
        }
        (self.index.duplicates()).inspect(|duplicates| lists.add_duplicates(duplicates));
        Ok(Some(self.in_callers_numbers(lists)))
    }

    /// The index's own rows stand in for the queries in the trial.
    fn probing(&self, k: usize, context: &Context) -> Result<Option<Probing>> {
        let (index, points) = (&self.index, &self.index.points);
        let Some((recall, width)) = could_pay(context, points.routed_width(), points.len()) else {
            return Ok(None);
        };
        if let Some((_, known)) = locked(&self.tried)
            .iter()
            .find(|(asked, _)| *asked == (k, recall))
        {
            return Ok(known.clone());
        }
        let (rows, mut probing) = (index.all_rows(), None);
        if let Some(trial) = Trial::for_outside(&rows, (k, width), recall) {
            let truth = Local { index, context }.exact(&trial.sample, &rows, (k, Side::Any))?;
            let router = match self.cells.get() {
                Some(cells) => Arc::clone(&cells.router),
                None => trial.router(points, context)?,
            };
            probing = trial.run(router, (points, &truth), context)?;
        }
        locked(&self.tried).push(((k, recall), probing.clone()));
        Ok(probing)
    }

    fn cells(&self, Probing { router, radius, .. }: &Probing, context: &Context) -> Result<&Cells> {
        cached(&self.cells, || {
            let (index, source) = (&self.index, source(&self.index, *radius, context)?);
            let rows = index
                .duplicates()
                .map_or_else(|| index.all_rows(), Duplicates::firsts);
            let stage = context.stage("finding cells", rows.len());
            let homes = router.probes((&index.points, &rows), None, (context, Some(&stage)))?;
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
            Ok(Cells {
                router: Arc::clone(router),
                radius: *radius,
                residents,
                packed,
            })
        })
    }

    fn in_callers_numbers(&self, mut lists: Neighbors) -> Neighbors {
        let k = lists.width();
        lists
            .places
            .par_chunks_exact_mut(k)
            .with_min_len(1024)
            .for_each(|places| {
                let found = places.iter_mut().take_while(|place| place.is_some());
                found.for_each(|place: &mut Neighbor| place.row = self.order[place.row as usize]);
                places.sort_unstable();
            });
        lists
    }
}
