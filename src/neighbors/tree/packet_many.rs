//! Packets that look for many neighbours. The queries share their way through the nodes, and each
//! has a shortlist.

use super::descent::{Descents, Visits, recheck};
use super::packet::{Keeper, Packet, Packets};
use super::shortlist::{Reranker, Shortlist};
use crate::distance::kernels::{Kernel, LANES, Lanes, Line, Mask, lanes_of};

/// [`Descents`] in packets, for any number of neighbours.
pub(super) struct ManyInPackets<'a>(pub Descents<'a>);

struct Shortlists<'a> {
    lists: Vec<Shortlist<'a>>,
    reranker: Reranker<'a>,
    limits: Line,
}

impl Kernel for ManyInPackets<'_> {
    type Output = Visits;

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) -> Visits {
        let Descents {
            join,
            tree,
            sketch,
            queries,
            ..
        } = self.0;
        let (coordinates, k) = (sketch.queries(queries), self.0.places.len() / queries.len());
        join.queries.prefetch(l, queries.iter().copied());
        let (mut packets, mut unsure) = (Packets::new(&self.0, &coordinates), Vec::new());
        let mut kept = Shortlists {
            lists: Vec::with_capacity(LANES),
            reranker: Reranker::new(join),
            limits: l.splat(0.0),
        };
        let mut asking = (self.0.places.chunks_exact_mut(k).zip(queries))
            .zip(coordinates.chunks_exact(sketch.width()));
        for first in (0..queries.len()).step_by(LANES) {
            kept.limits = l.splat(f32::NEG_INFINITY);
            for (lane, ((places, &query), at)) in asking.by_ref().take(LANES).enumerate() {
                let margin = sketch.margin(at);
                let list = kept
                    .reranker
                    .open(query, places, margin, Some(margin.widening()));
                kept.limits.0[lane] = list.limit;
                kept.lists.push(list);
            }
            packets.walk(l, first, &mut kept);
            for (at, list) in (first..).zip(kept.lists.drain(..)) {
                if !kept.reranker.close(list) {
                    unsure.push(at);
                }
            }
        }
        for at in unsure {
            recheck(
                join,
                (tree, sketch),
                queries[at],
                &mut self.0.places[at * k..][..k],
            );
        }
        packets.visits
    }
}

impl Keeper for Shortlists<'_> {
    #[inline(always)]
    fn limits(&self) -> Line {
        self.limits
    }

    #[inline(always)]
    fn visit_leaf<L: Lanes>(&mut self, l: L, packet: &Packet<'_>, leaf: usize, near: Mask) {
        let (leaves, estimator) = (&packet.tree.leaves, packet.sketch.estimator());
        let (lines, rows, names) = (
            leaves.lines(leaf),
            leaves.members[leaf].rows,
            packet.names(leaf),
        );
        for lane in lanes_of(near) {
            let (list, query) = (
                &mut self.lists[lane],
                &packet.coordinates[lane * lines.len()..][..lines.len()],
            );
            let estimates = estimator.to_rows(l, query, lines);
            let allowed = leaves.live[leaf] & !l.equal(names, packet.excluded.0[lane]);
            let mask = allowed & l.at_most(estimates, l.splat(list.limit));
            if list.extend(l, (estimates, rows), mask, &mut self.reranker) {
                self.limits.0[lane] = list.limit;
            }
        }
    }
}
