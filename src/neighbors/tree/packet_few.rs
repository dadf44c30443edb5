//! Packets that look for a few neighbours. Each query has a lane, in which its least estimates stay
//! sorted.

use super::descent::{Descents, Visits};
use super::packet::{BLANK, Keeper, Packet, Packets, within_limits};
use super::pending::Pending;
use super::shortlist::{Reranker, proven_limit};
use crate::data::Row;
use crate::distance::kernels::{Kernel, LANES, Lanes, Line, Margin, Square, lanes_of};

/// The longest lists that are filled this way; each candidate costs a step for each place.
pub(super) const MAX_PLACES: usize = 16;
/// From this many neighbours, each query's candidates are measured and sorted together.
const RERANKED_FROM: usize = 6;
/// Candidates that a packet holds for each place, before it drops those beyond its limits.
const LOG_PER_PLACE: usize = 40;

/// [`Descents`] in packets, for up to [`MAX_PLACES`] neighbours.
pub(super) struct FewInPackets<'a>(pub Descents<'a>);

struct Least<'a> {
    job: Descents<'a>,
    k: usize,
    /// The position of the packet's first query.
    first: usize,
    /// The k least estimates so far, and what turns the k-th into a limit.
    least: [Line; MAX_PLACES],
    stretch: Line,
    slack: Line,
    limits: Line,
    estimates: Square,
    /// Rows that were within some limit, and their estimates.
    log: Vec<Row>,
    lines: Vec<Line>,
    logged: usize,
    pending: Pending,
    /// For each query of the packet, the rows to measure.
    picked: [Vec<Row>; LANES],
    reranker: Reranker<'a>,
}

impl Kernel for FewInPackets<'_> {
    type Output = Visits;

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) -> Visits {
        let Descents {
            join,
            sketch,
            queries,
            ..
        } = self.0;
        let coordinates = sketch.queries(queries);
        join.queries.prefetch(l, queries.iter().copied());
        let margins: Vec<Margin> = (coordinates
            .chunks_exact(sketch.width())
            .map(|query| sketch.margin(query)))
        .collect();
        let (mut packets, mut least) = (Packets::new(&self.0, &coordinates), Least::new(self.0));
        let mut limits = Vec::with_capacity(queries.len() + LANES);
        for (at, margins) in margins.chunks(LANES).enumerate() {
            least.start(at * LANES, margins);
            packets.walk(l, at * LANES, &mut least);
            least.prune(l);
            least.flush(l);
            limits.extend(least.limits.0);
        }
        (least.pending).finish(l, &mut least.job, margins.into_iter().zip(limits));
        packets.visits
    }
}

impl Keeper for Least<'_> {
    #[inline(always)]
    fn limits(&self) -> Line {
        self.limits
    }

    #[inline(always)]
    fn visit_leaf<L: Lanes>(&mut self, l: L, packet: &Packet<'_>, leaf: usize, _: u16) {
        let (leaves, estimates) = (&packet.tree.leaves, &mut self.estimates);
        let members = &leaves.members[leaf];
        packet.packed.to_rows(l, leaves.lines(leaf), estimates);
        packet.exclude_classes(l, &members.classes, estimates);
        let hits = leaves.live[leaf] & within_limits(l, estimates, self.limits);
        if hits == 0 {
            return;
        }
        let names = packet.names(leaf);
        for lane in lanes_of(hits) {
            let mut line = l.infinite_where_equal(estimates[lane], &packet.excluded, names.0[lane]);
            (self.lines[self.logged], self.log[self.logged]) = (line, members.rows.0[lane]);
            self.logged += 1;
            for least in &mut self.least[..self.k] {
                (*least, line) = (l.min(*least, line), l.max(*least, line));
            }
        }
        self.limits = l.min(
            self.limits,
            l.mul_add(self.least[self.k - 1], self.stretch, self.slack),
        );
        if self.logged + LANES > self.log.len() {
            self.prune(l);
            if 2 * self.logged > self.log.len() {
                self.flush(l);
            }
        }
    }
}

impl<'a> Least<'a> {
    fn new(job: Descents<'a>) -> Self {
        let k = job.places.len() / job.queries.len();
        Self {
            k,
            picked: Default::default(),
            reranker: Reranker::new(job.join),
            first: 0,
            least: [BLANK; MAX_PLACES],
            stretch: Line([1.0; LANES]),
            slack: BLANK,
            limits: BLANK,
            estimates: [BLANK; LANES],
            log: vec![0; LOG_PER_PLACE * (k + 3)],
            lines: vec![BLANK; LOG_PER_PLACE * (k + 3)],
            logged: 0,
            pending: Pending::new(&job),
            job,
        }
    }

    fn start(&mut self, first: usize, margins: &[Margin]) {
        self.first = first;
        self.least[..self.k].fill(Line([f32::INFINITY; LANES]));
        self.limits = Line([f32::NEG_INFINITY; LANES]);
        for (lane, margin) in margins.iter().enumerate() {
            let places = &self.job.places[(first + lane) * self.k..][..self.k];
            (self.stretch.0[lane], self.slack.0[lane]) = margin.widening();
            self.limits.0[lane] = proven_limit(*margin, places);
        }
    }

    /// Drops from the log the rows that are beyond the limits as they now stand.
    #[inline(always)]
    fn prune<L: Lanes>(&mut self, l: L) {
        let (log, lines, mut kept) = (
            &mut self.log[..self.logged],
            &mut self.lines[..self.logged],
            0,
        );
        for at in 0..log.len() {
            (log[kept], lines[kept]) = (log[at], lines[at]);
            kept += usize::from(l.at_most(lines[at], self.limits) != 0);
        }
        self.logged = kept;
    }

    /// Empties a pruned log.
    #[inline(always)]
    fn flush<L: Lanes>(&mut self, l: L) {
        let log = &self.log[..std::mem::take(&mut self.logged)];
        if self.k < RERANKED_FROM {
            for (&row, &line) in log.iter().zip(&self.lines) {
                for lane in lanes_of(l.at_most(line, self.limits)) {
                    self.pending.push(self.first + lane, row);
                }
            }
            return self.pending.decide_if_full(l, &mut self.job);
        }
        for (&row, &line) in log.iter().zip(&self.lines) {
            for lane in lanes_of(l.at_most(line, self.limits)) {
                self.picked[lane].push(row);
            }
        }
        self.job.join.rows.prefetch(l, log.iter().copied());
        let lists = self
            .job
            .places
            .chunks_exact_mut(self.k)
            .zip(self.job.queries)
            .skip(self.first);
        for ((places, &query), rows) in lists.zip(&mut self.picked) {
            self.reranker.settle(l, query, rows, places);
            rows.clear();
        }
    }
}
