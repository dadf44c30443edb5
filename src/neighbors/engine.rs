//! Neighbour queries on rows held in this process.

use rayon::prelude::*;

use super::{Admit, LocalCounts, Members, Neighbor, Neighbors, Search, Side, Subset};
use crate::data::{Labels, Row};
use crate::distance::{Panel, Points, Rank};
use crate::{Context, Metric, Result};

/// The in-memory back end of [`Search`].
#[derive(Debug)]
pub struct Engine {
    points: Points,
    labels: Labels,
    context: Context,
}

impl Engine {
    pub(crate) fn new(points: Points, labels: Labels, context: &Context) -> Self {
        Self {
            points,
            labels,
            context: context.clone(),
        }
    }

    /// An engine over these rows alone, numbered afresh in the order given, in the same geometry.
    pub(crate) fn restrict(&self, rows: &[Row]) -> Result<Self> {
        Ok(Self::new(
            self.points.restrict(rows)?,
            self.labels.restrict(rows),
            &self.context,
        ))
    }

    /// The rows' cells, and exact ranks between single pairs.
    #[inline]
    pub(crate) fn points(&self) -> &Points {
        &self.points
    }

    /// Packs rows for exact ranks from one row to all of them.
    pub(crate) fn panel(&self, rows: &[Row]) -> Panel<'_> {
        Panel::new(&self.points, self.context.simd(), rows)
    }
}

impl Members for Subset<'_> {
    fn enemy_rank(&mut self, member: Row, _: Rank) -> Rank {
        let mut places = [Neighbor::NONE];
        self.nearest(member, Side::Enemy, &mut places);
        places[0].rank
    }
}

impl Search for Engine {
    fn labels(&self) -> &Labels {
        &self.labels
    }

    fn metric(&self) -> Metric {
        self.points.metric()
    }

    fn context(&self) -> &Context {
        &self.context
    }

    fn nearest(&self, queries: &[Row], among: &[Row], k: usize, side: Side) -> Result<Neighbors> {
        Subset::new(self, among, k).nearest_all(queries, k, side)
    }

    fn local_counts(
        &self,
        queries: &[Row],
        among: &[Row],
        radii: &[Rank],
        weights: Option<&[u32]>,
    ) -> Result<LocalCounts> {
        let panels: Vec<_> = self
            .labels
            .by_class(among)
            .iter()
            .map(|rows| self.panel(rows))
            .collect();
        let count = |ranks: &mut Vec<Rank>, &i: &Row| {
            let panel = &panels[self.labels.of(i) as usize];
            panel.ranks_from(i, ranks);
            let others = ranks.iter().zip(panel.rows()).filter(|&(_, &j)| j != i);
            others.fold((0, 0), |(reach, cover), (&rank, &j)| {
                let weight = weights.map_or(1, |weights| weights[j as usize]);
                (
                    reach + u32::from(rank < radii[i as usize]),
                    cover + weight * u32::from(rank < radii[j as usize]),
                )
            })
        };
        let (reach, cover) = queries.par_iter().map_init(Vec::new, count).unzip();
        Ok(LocalCounts { reach, cover })
    }

    fn grow(
        &self,
        start: &[Row],
        order: &[Row],
        k: usize,
        admit: &mut Admit<'_>,
    ) -> Result<Vec<Row>> {
        let mut subset = Subset::new(self, start, k);
        let mut places = vec![Neighbor::NONE; k.min(start.len() + order.len())];
        let mut joined = Vec::new();
        for &row in order {
            self.context.check()?;
            let found = subset.nearest(row, Side::Any, &mut places);
            if admit(row, found, &mut subset) {
                subset.insert(row);
                joined.push(row);
            }
        }
        Ok(joined)
    }

    fn engine(&self) -> Result<&Engine> {
        Ok(self)
    }
}
