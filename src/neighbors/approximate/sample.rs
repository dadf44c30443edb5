//! Sampled queries with their true neighbours, and the recall that each reach would give them.

use rayon::prelude::*;

use super::router::Router;
use crate::data::Row;
use crate::distance::{Points, ReducedDistance};
use crate::neighbors::Neighbors;
use crate::rng::{GAMMA, mix};
use crate::{Context, Metric, Result};

/// `count` of the rows in a random order, whatever order they are given in.
pub(super) fn draw(rows: &[Row], count: usize, stream: u64) -> Vec<Row> {
    let keyed = |&row: &Row| {
        (
            mix(u64::from(row).wrapping_add(stream.wrapping_mul(GAMMA))),
            row,
        )
    };
    let mut keyed: Vec<(u64, Row)> = rows.par_iter().with_min_len(4096).map(keyed).collect();
    if count < keyed.len() {
        keyed.select_nth_unstable(count);
        keyed.truncate(count);
    }
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, row)| row).collect()
}

pub(super) struct Sample<'a> {
    /// The points that the queries are rows of, and those rows.
    pub queries: (&'a Points, &'a [Row]),
    truth: &'a Neighbors,
    /// For each true neighbour of each query in turn, the least reach at which the two meet.
    gaps: Vec<f32>,
}

impl<'a> Sample<'a> {
    /// The true neighbours are rows of `points`.
    pub fn new(
        (router, both_ways): (&Router, bool),
        queries: (&'a Points, &'a [Row]),
        (points, truth): (&Points, &'a Neighbors),
        context: &Context,
    ) -> Result<Self> {
        let homes = router.probes(queries, None, (context, None))?;
        let lists = truth.iter().zip(homes.iter());
        let (neighbors, home_of_query): (Vec<Row>, Vec<&[u32]>) = (lists
            .flat_map(|(list, home)| list.iter().map(move |found| (found.row, home))))
        .unzip();
        let (their_homes, back) =
            router.gaps((points, &neighbors), |at| home_of_query[at], context)?;
        let cells: Vec<&[u32]> = by_query(&their_homes, truth).collect();
        let (_, mut gaps) = router.gaps(queries, |at| cells[at], context)?;
        if both_ways {
            (gaps.iter_mut().zip(back)).for_each(|(gap, back)| *gap = gap.min(back));
        }
        Ok(Self {
            queries,
            truth,
            gaps,
        })
    }

    /// The same, as if each neighbour beyond a bound lay at that bound. Too few may be within it to
    /// tune on, and a gap grows in step with the distance.
    pub fn within(mut self, bound: ReducedDistance) -> Self {
        let metric = self.queries.0.metric();
        let length = |rdist: ReducedDistance| {
            if metric == Metric::Manhattan {
                rdist.0
            } else {
                rdist.0.sqrt()
            }
        };
        for (gap, near) in self.gaps.iter_mut().zip(self.truth.iter().flatten()) {
            if near.rdist > bound {
                *gap *= (length(bound) / length(near.rdist)) as f32;
            }
        }
        self
    }

    /// The recall at a reach, and its standard error. No sample shows a recall of 1.
    pub fn recall_at(&self, reach: f32) -> (f64, f64) {
        let met = |gaps: &[f32]| gaps.iter().filter(|&&gap| gap <= reach).count() as f64;
        let n = self.gaps.len() as f64;
        let recall = met(&self.gaps) / n;
        // A query's neighbours are met or missed together, so the queries are what varies.
        let surpluses =
            by_query(&self.gaps, self.truth).map(|gaps| met(gaps) - recall * gaps.len() as f64);
        (
            recall.min(n / (n + 1.0)),
            surpluses.map(|x| x * x).sum::<f64>().sqrt() / n,
        )
    }

    /// The reach at which the recall is a standard error above `wanted`, if the sample can show that.
    pub fn least_reach(&self, wanted: f64) -> Option<f32> {
        let (mut sorted, n) = (self.gaps.clone(), self.gaps.len() as f64);
        sorted.sort_unstable_by(f32::total_cmp);
        let reach_for = |recall: f64| sorted[(recall * n).ceil().min(n) as usize - 1];
        (wanted <= n / (n + 1.0)).then(|| reach_for(wanted + self.recall_at(reach_for(wanted)).1))
    }

    /// The typical distance to a query's last neighbour, where that is not 0.
    pub fn radius(&self) -> ReducedDistance {
        let mut radii: Vec<_> = (self
            .truth
            .iter()
            .filter_map(|list| Some(list.last()?.rdist)))
        .collect();
        radii.retain(|&radius| radius > ReducedDistance::ZERO);
        radii.sort_unstable();
        radii.get(radii.len() / 2).copied().unwrap_or_default()
    }
}

/// Cuts a list with an entry for each true neighbour into those of each query.
fn by_query<'e, T>(mut entries: &'e [T], truth: &Neighbors) -> impl Iterator<Item = &'e [T]> {
    truth
        .iter()
        .filter_map(move |list| entries.split_off(..list.len()))
}
