//! The relative neighbourhood graph, worked out for a few rows at a time and never stored.
//!
//! A *witness* against the edge (i, j) is a row strictly nearer to both ends than they are to each
//! other. Nearly every pair has one among i's nearest rows, and those are tried for many j at once,
//! on the leading bits of the distances. The few pairs left are settled exactly.

use crate::Result;
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::limits::filled;
use crate::neighbors::{Engine, Neighbor, Neighbors, Search, Side};
use crate::numeric::ones;

const PART: usize = 32;
/// The nearest rows that are listed as witnesses, and how many are tried at a time.
const WITNESSES: usize = 32;
const AT_A_TIME: usize = 4;
/// Nodes measured between looks at the cancellation flag.
const STRETCH: usize = 256;

/// A distance's leading bits. A smaller prefix means a smaller distance; equal ones settle nothing.
type Prefix = i32;

#[inline(always)]
fn prefix(rdist: ReducedDistance) -> Prefix {
    (rdist.0.to_bits() >> 32) as Prefix
}

/// The prefixes from one row to each row of a part.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Prefixes([Prefix; PART]);

/// Room that one thread reuses from part to part.
#[derive(Default)]
pub(crate) struct Scratch {
    /// Indexed by node.
    prefixes: Vec<Prefixes>,
    rdists: Vec<ReducedDistance>,
}

/// For each row of a part, the nodes that may be joined to it from beyond both their lists.
type Doubts = [Vec<Neighbor>; PART];

/// The graph on some rows, its *nodes*.
pub(crate) struct RelativeGraph<'a> {
    engine: &'a Engine,
    /// Ascending, which under the canonical order is at random.
    scattered: &'a [Row],
    nodes: Vec<Row>,
    /// Indexed by row: its place among the nodes.
    places: Vec<u32>,
    nearest: Neighbors,
    /// For each node, the place and prefix of its nearest nodes, padded with the node itself.
    witnesses: Vec<[(u32, Prefix); WITNESSES]>,
}

impl<'a> RelativeGraph<'a> {
    /// The most rows that one call takes.
    pub const PART: usize = PART;

    pub fn new(engine: &'a Engine, rows: &'a [Row]) -> Result<Self> {
        let nodes = engine.clustered(rows);
        let nearest = engine.nearest_exactly(&nodes, &nodes, WITNESSES, Side::Any)?;
        let mut places = vec![0; engine.labels().n_rows()];
        for (&row, place) in nodes.iter().zip(0..) {
            places[row as usize] = place;
        }
        let witnesses = nearest.iter().zip(0..).map(|(found, own)| {
            let entry = |other: &Neighbor| (places[other.row as usize], prefix(other.rdist));
            std::array::from_fn(|at| found.get(at).map_or((own, Prefix::MAX), entry))
        });
        let witnesses = witnesses.collect();
        Ok(Self {
            engine,
            scattered: rows,
            nodes,
            places,
            nearest,
            witnesses,
        })
    }

    /// The nodes, near ones together. Such parts are the quickest, as they share their witnesses.
    pub fn nodes(&self) -> &[Row] {
        &self.nodes
    }

    /// For each node of `part`, the other nodes that are joined to it.
    pub fn joined(&self, part: &[Row], scratch: &mut Scratch) -> Result<Vec<Vec<Row>>> {
        self.measure(part, scratch)?;
        let (prefixes, points) = (&scratch.prefixes[..], self.engine.points());
        let mut joined = vec![Vec::new(); part.len()];
        let mut doubts = Doubts::default();
        for (place, lanes) in self.shortlist(prefixes, part.len()) {
            self.engine.context().check()?;
            let (i, near_i) = (self.nodes[place], self.nearest.of(place));
            for lane in ones(lanes).filter(|&lane| part[lane] != i) {
                let j = part[lane];
                let (rdist, near_j) = (points.rdist(i, j), self.nearest.of(self.place(j)));
                let nearer = |l: &&Neighbor| l.rdist < rdist;
                let near_to_j = |l: &Neighbor| {
                    prefixes[self.place(l.row)].0[lane] <= prefix(rdist)
                        && points.rdist(l.row, j) < rdist
                };
                if near_j
                    .iter()
                    .take_while(nearer)
                    .any(|l| points.rdist(l.row, i) < rdist)
                    || near_i.iter().take_while(nearer).any(near_to_j)
                {
                    continue;
                }
                let is_whole = |near: &[Neighbor]| near.last().is_some_and(|l| l.rdist >= rdist);
                if is_whole(near_i) || is_whole(near_j) {
                    joined[lane].push(i);
                } else {
                    doubts[lane].push(Neighbor { rdist, row: i });
                }
            }
        }
        self.try_every_witness(part, prefixes, &mut doubts)?;
        for (joined, confirmed) in joined.iter_mut().zip(doubts) {
            joined.extend(confirmed.iter().map(|i| i.row));
        }
        Ok(joined)
    }

    fn place(&self, node: Row) -> usize {
        self.places[node as usize] as usize
    }

    /// Fills in the prefixes from every node to the part.
    fn measure(&self, part: &[Row], Scratch { prefixes, rdists }: &mut Scratch) -> Result<()> {
        if prefixes.is_empty() {
            *prefixes = filled(
                "the graph's work space",
                self.nodes.len(),
                1,
                Prefixes([0; PART]),
            )?;
        }
        let padded: Vec<Row> = part.iter().copied().cycle().take(PART).collect();
        let (packed, context) = (self.engine.pack(&padded), self.engine.context());
        for (nodes, prefixes) in self.nodes.chunks(STRETCH).zip(prefixes.chunks_mut(STRETCH)) {
            context.check()?;
            context.simd().vectorize(
                #[inline(always)]
                || {
                    for (&node, prefixes) in nodes.iter().zip(prefixes) {
                        packed.rdists_from(node, rdists);
                        if let Some(rdists) = rdists.first_chunk::<PART>() {
                            *prefixes = Prefixes(std::array::from_fn(|lane| prefix(rdists[lane])));
                        }
                    }
                },
            );
        }
        Ok(())
    }

    /// The places of nodes, with a bit for each row of the part that their prefixes do not refute.
    fn shortlist(&self, prefixes: &[Prefixes], n_lanes: usize) -> Vec<(usize, u32)> {
        let mut open = Vec::new();
        self.engine.context().simd().vectorize(
            #[inline(always)]
            || {
                'nodes: for (place, (own, witnesses)) in
                    prefixes.iter().zip(&self.witnesses).enumerate()
                {
                    let mut least = [Prefix::MAX; PART];
                    for witnesses in witnesses.as_chunks::<AT_A_TIME>().0 {
                        for &(witness, to_node) in witnesses {
                            let to_part = &prefixes[witness as usize].0;
                            least = std::array::from_fn(|lane| {
                                to_part[lane].max(to_node).min(least[lane])
                            });
                        }
                        if !any_at_most(&own.0, &least) {
                            continue 'nodes;
                        }
                    }
                    open.push((place, lanes_at_most(&own.0[..n_lanes], &least)));
                }
            },
        );
        open
    }

    /// Leaves only the pairs against which no node at all is a witness.
    fn try_every_witness(
        &self,
        part: &[Row],
        prefixes: &[Prefixes],
        doubts: &mut Doubts,
    ) -> Result<()> {
        let points = self.engine.points();
        let farthest =
            |pairs: &[Neighbor]| pairs.iter().map(|i| prefix(i.rdist)).max().unwrap_or(-1);
        let mut reaches = std::array::from_fn(|lane| farthest(&doubts[lane]));
        for &l in self.scattered {
            let to_part = &prefixes[self.place(l)].0;
            if !any_at_most(to_part, &reaches) {
                continue;
            }
            self.engine.context().check()?;
            for lane in ones(lanes_at_most(&to_part[..part.len()], &reaches)) {
                doubts[lane].retain(|i| {
                    to_part[lane] > prefix(i.rdist)
                        || points.rdist(l, i.row) >= i.rdist
                        || points.rdist(l, part[lane]) >= i.rdist
                });
                reaches[lane] = farthest(&doubts[lane]);
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn any_at_most(prefixes: &[Prefix; PART], limits: &[Prefix; PART]) -> bool {
    (0..PART).fold(false, |any, lane| any | (prefixes[lane] <= limits[lane]))
}

#[inline(always)]
fn lanes_at_most(prefixes: &[Prefix], limits: &[Prefix; PART]) -> u32 {
    let pairs = prefixes.iter().zip(limits).enumerate();
    pairs.fold(0, |lanes, (lane, (prefix, limit))| {
        lanes | u32::from(prefix <= limit) << lane
    })
}
