//! Neighbours in a subset that grows and shrinks.

use super::approximate::{Local, consider, nearest};
use super::collect::{Collect, Nearest, Within};
use super::dynamic_index::DynamicIndex;
use super::join::Join;
use super::static_index::{Query, StaticIndex};
use super::thinning::{Change, Queue};
use super::{Engine, Neighbor, Neighbors, Search, Side};
use crate::Result;
use crate::data::Row;
use crate::distance::ReducedDistance;

/// An indexed set of rows. Queries take `&self`, so threads can share it between changes.
pub(crate) struct Subset<'a> {
    engine: &'a Engine,
    segments: DynamicIndex<'a>,
    duplicates: Option<Queue<'a>>,
    len: usize,
}

impl<'a> Subset<'a> {
    /// No query will ask for more than `max_k` neighbours.
    pub fn new(engine: &'a Engine, members: &[Row], max_k: usize) -> Self {
        let duplicates = engine
            .duplicates()
            .map(|duplicates| Queue::new(duplicates, max_k.saturating_add(1)));
        let mut subset = Self {
            engine,
            segments: DynamicIndex::new(engine),
            duplicates,
            len: 0,
        };
        subset.extend(members);
        subset
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds a row that is not a member.
    pub fn insert(&mut self, row: Row) {
        self.extend(&[row]);
    }

    /// Adds rows that are not members.
    pub fn extend(&mut self, rows: &[Row]) {
        self.len += rows.len();
        let Some(duplicates) = &mut self.duplicates else {
            return self.segments.extend(rows);
        };
        // In ascending order, no row hides one that came in the same call.
        let mut shown = rows.to_vec();
        shown.sort_unstable();
        shown.retain(|&row| {
            let Change { show, hide } = duplicates.insert(row);
            hide.inspect(|&hidden| self.segments.remove(hidden));
            show.is_some()
        });
        self.segments.extend(&shown);
    }

    /// Removes a member.
    pub fn remove(&mut self, row: Row) {
        self.len -= 1;
        let Some(duplicates) = &mut self.duplicates else {
            return self.segments.remove(row);
        };
        let Change { show, hide } = duplicates.remove(row);
        hide.inspect(|&hidden| self.segments.remove(hidden));
        self.segments.extend(show.as_slice());
    }

    /// Fills `places` with the members nearest to `row`, itself aside, and returns those found.
    pub fn nearest<'p>(&self, row: Row, side: Side, places: &'p mut [Neighbor]) -> &'p [Neighbor] {
        places.fill(Neighbor::NONE);
        self.refine(row, side, places);
        Neighbor::found(places)
    }

    /// Offers the members to a sorted list that holds none of them yet.
    pub fn refine(&self, query: Row, side: Side, places: &mut [Neighbor]) {
        if !places.is_empty() {
            let join = &self.engine.join(side);
            self.search_from(
                join,
                query,
                &mut Nearest {
                    join,
                    query,
                    places,
                },
            );
        }
    }

    /// [`Self::nearest`] for many rows, in parallel, and approximately if the context asks for that.
    pub fn nearest_all(&self, queries: &[Row], k: usize, side: Side) -> Result<Neighbors> {
        let (index, context) = (&*self.engine.index, self.engine.context());
        if let Some((recall, _)) = consider(
            context,
            index.points.routed_width(),
            self.len.min(queries.len()),
        ) {
            // A member that is missed stays unseen while nearer ones leave, so misses add up.
            let context = &context.clone().approximate(1.0 - (1.0 - recall) / 4.0)?;
            let members: Vec<Row> = self
                .segments
                .indexes()
                .flat_map(StaticIndex::rows)
                .collect();
            if let Some(lists) = nearest(&Local { index, context }, queries, &members, (k, side))? {
                return Ok(lists);
            }
        }
        let mut lists = Neighbors::empty(queries.len(), k.min(self.len))?;
        self.refine_all(queries, side, &mut lists.places)?;
        Ok(lists)
    }

    /// [`Self::refine`] for many rows, in parallel. Each has an equal share of `places`.
    pub(super) fn refine_all(
        &self,
        queries: &[Row],
        side: Side,
        places: &mut [Neighbor],
    ) -> Result<()> {
        if queries.is_empty() || self.len == 0 {
            return Ok(());
        }
        let engine = self.engine;
        let stage = engine.context().stage(
            side.stage(),
            queries.len() * self.segments.indexes().count(),
        );
        let join = engine.join(side);
        engine
            .index
            .route(queries, self.len, &engine.context)
            .answer(super::Answers::Places(places), |queries, places| {
                (self.segments.indexes())
                    .try_for_each(|index| index.refine_all(&join, (queries, false), places, &stage))
            })
    }

    /// Visits, in no set order, every other member strictly within `radius` of `row`. Of identical
    /// rows of one class, those after the first `max_k + 1` may be left out.
    pub fn within(&self, query: Row, radius: ReducedDistance, visit: &mut dyn FnMut(Neighbor)) {
        let join = &self.engine.join(Side::Any);
        self.search_from(
            join,
            query,
            &mut Within {
                join,
                query,
                radius,
                visit,
            },
        );
    }

    fn search_from(&self, join: &Join<'_>, row: Row, collector: &mut dyn Collect) {
        let sketch = self.engine.index.sketch(join.context);
        let query = Query {
            row: Some(row),
            coordinates: &sketch.map(|sketch| sketch.query(row)).unwrap_or_default(),
            exclude: join.exclude(row),
        };
        (self.segments.indexes()).for_each(|index| index.search(join, query, collector));
    }
}
