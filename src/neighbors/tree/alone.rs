//! Queries that are too far apart to share their way descend one after the other.

use super::descent::{Descents, InTurn, Path, Visitor, Visits, Walk, recheck};
use super::pending::Pending;
use super::shortlist::{Guess, Reranker, Shortlist, proven_limit};
use crate::data::Row;
use crate::distance::kernels::{Kernel, Lanes, Line, Mask, Words};
use crate::neighbors::collect::Nearest;

/// The longest lists whose least estimates are kept sorted. Beyond that, a shortlist is quicker.
const MAX_PLACES: usize = 8;

/// [`Descents`], one query at a time.
pub(super) struct Alone<'a>(pub Descents<'a>);

/// Goes by estimates alone, and logs the rows that were within the limit when it met them.
struct Least<'a> {
    least: &'a mut [f32],
    guess: Guess,
    limit: &'a mut f32,
    log: &'a mut Vec<(f32, Row)>,
}

impl Visitor for Least<'_> {
    #[inline(always)]
    fn limit(&self) -> f32 {
        *self.limit
    }

    #[inline(always)]
    fn take<L: Lanes>(&mut self, l: L, estimates: Line, rows: &Words, mut open: Mask) {
        while open != 0 {
            let lane = l.least(estimates, open);
            let mut estimate = estimates.0[lane];
            self.log.push((estimate, rows.0[lane]));
            for least in &mut *self.least {
                (*least, estimate) = (least.min(estimate), least.max(estimate));
            }
            *self.limit =
                (self.least[self.least.len() - 1] * self.guess.0 + self.guess.1).min(*self.limit);
            open &= !(1 << lane) & l.at_most(estimates, l.splat(*self.limit));
        }
    }
}

impl Visitor for (&mut Shortlist<'_>, &mut Reranker<'_>) {
    #[inline(always)]
    fn limit(&self) -> f32 {
        self.0.limit
    }

    #[inline(always)]
    fn take<L: Lanes>(&mut self, l: L, estimates: Line, rows: &Words, open: Mask) {
        self.0.extend(l, (estimates, *rows), open, self.1);
    }
}

impl Kernel for Alone<'_> {
    type Output = Visits;

    #[inline(always)]
    fn run<L: Lanes>(mut self, l: L) -> Visits {
        let Descents {
            join,
            tree,
            sketch,
            queries,
            ..
        } = self.0;
        let (coordinates, k) = (sketch.queries(queries), self.0.places.len() / queries.len());
        join.queries.prefetch(l, queries.iter().copied());
        let (mut path, mut total) = (Path::new(), Visits::default());
        let (mut reranker, mut pending) = (Reranker::new(join), Pending::new(&self.0));
        let (mut log, mut limits) = (Vec::new(), Vec::new());
        for (at, (&query, own)) in queries
            .iter()
            .zip(coordinates.chunks_exact(sketch.width()))
            .enumerate()
        {
            let (margin, exclude) = (sketch.margin(own), join.exclude(query));
            let places = &mut self.0.places[at * k..][..k];
            if !sketch.is_near() {
                let nearest = &mut Nearest {
                    join,
                    query,
                    places,
                };
                total += Walk::new(tree, sketch, own, exclude, InTurn(nearest, margin))
                    .run(l, &mut path);
            } else if k <= MAX_PLACES {
                let mut limit = proven_limit(margin, places);
                let least = Least {
                    least: &mut [f32::INFINITY; MAX_PLACES][..k],
                    guess: margin.widening(),
                    limit: &mut limit,
                    log: &mut log,
                };
                total += Walk::new(tree, sketch, own, exclude, least).run(l, &mut path);
                let near = log.drain(..).filter(|&(estimate, _)| estimate <= limit);
                near.for_each(|(_, row)| pending.push(at, row));
                pending.decide_if_full(l, &mut self.0);
                limits.push((margin, limit));
            } else {
                let mut list = reranker.open(query, places, margin, Some(margin.widening()));
                total += Walk::new(tree, sketch, own, exclude, (&mut list, &mut reranker))
                    .run(l, &mut path);
                if !reranker.close(list) {
                    recheck(join, (tree, sketch), query, places);
                }
            }
        }
        pending.finish(l, &mut self.0, limits.into_iter());
        total
    }
}
