//! Neighbours in a subset that grows and shrinks.

use rayon::prelude::*;

use super::{Engine, Neighbor, Neighbors, Search, Side};
use crate::Result;
use crate::data::{Cells, Row};
use crate::distance::{Panel, Rank};

/// An indexed set of rows. Queries take `&self`, so threads can share it between changes.
pub(crate) struct Subset<'a> {
    engine: &'a Engine,
    panel: Panel<'a>,
}

impl<'a> Subset<'a> {
    /// No query will ask for more than `max_k` neighbours. Costs O(rows of the engine) to make.
    pub fn new(engine: &'a Engine, members: &[Row], _max_k: usize) -> Self {
        Self {
            engine,
            panel: engine.panel(members),
        }
    }

    pub fn len(&self) -> usize {
        self.panel.rows().len()
    }

    /// Adds a row that is not a member.
    pub fn insert(&mut self, row: Row) {
        self.panel.push(row);
    }

    /// Removes a member.
    pub fn remove(&mut self, row: Row) {
        if let Some(position) = self.panel.rows().iter().position(|&member| member == row) {
            self.panel.swap_remove(position);
        }
    }

    /// Fills `places` with the members nearest to `row`, itself aside, and returns those found.
    pub fn nearest<'p>(&self, row: Row, side: Side, places: &'p mut [Neighbor]) -> &'p [Neighbor] {
        places.fill(Neighbor::NONE);
        let labels = self.engine.labels();
        self.within(row, Rank::INFINITY, &mut |other| {
            if side == Side::Any || labels.of(other.row) != labels.of(row) {
                other.offer_to(places);
            }
        });
        Neighbor::found(places)
    }

    /// [`Self::nearest`] for many rows, in parallel.
    pub fn nearest_all(&self, queries: &[Row], k: usize, side: Side) -> Result<Neighbors> {
        let mut lists = Neighbors::empty(queries.len(), k.min(self.len()))?;
        let width = lists.width();
        lists
            .places
            .par_chunks_mut(width)
            .zip(queries)
            .try_for_each(|(places, &row)| {
                self.nearest(row, side, places);
                self.engine.context().check()
            })?;
        Ok(lists)
    }

    /// The member nearest to a point, given in the units of `Points::row`, that is not skipped.
    /// `max_k` must exceed the number skipped; `usize::MAX` always does.
    pub fn nearest_to(&self, point: &[f64], skip: &dyn Fn(Row) -> bool) -> Neighbor {
        let points = self.engine.points();
        let rows = self.panel.rows().iter().filter(|&&row| !skip(row));
        let ranked = rows.map(|&row| Neighbor {
            rank: points.rank_to(Cells::Dense(point), row),
            row,
        });
        ranked.min().unwrap_or(Neighbor::NONE)
    }

    /// Visits, in no set order, every other member strictly within `radius` of `row`. Of identical
    /// rows of one class, those after the first `max_k + 1` may be left out.
    pub fn within(&self, row: Row, radius: Rank, visit: &mut dyn FnMut(Neighbor)) {
        let mut ranks = Vec::new();
        self.panel.ranks_from(row, &mut ranks);
        for (&rank, &other) in ranks.iter().zip(self.panel.rows()) {
            if rank < radius && other != row {
                visit(Neighbor { rank, row: other });
            }
        }
    }
}
