//! The relative neighbourhood graph, worked out for a few rows at a time and never stored.
//!
//! A *witness* against the edge (i, j) is a row strictly nearer to both ends than they are to each
//! other. Nearly every pair has one among i's nearest rows, and those are tried for many j at once,
//! on shortened ranks. The few pairs left are settled exactly.

use crate::Result;
use crate::data::Row;
use crate::distance::Rank;
use crate::limits::filled;
use crate::neighbors::{Engine, Neighbor, Neighbors, Search, Side};

const PART: usize = 32;
/// The nearest rows that are tried as witnesses for all pairs, and for those that are left.
const QUICK_WITNESSES: usize = 12;
const KNOWN_WITNESSES: usize = 32;

/// A rank's leading bits. A smaller key means a smaller rank; equal keys mean nothing.
type Key = i32;

#[inline(always)]
fn key(rank: Rank) -> Key {
    (rank.0.to_bits() >> 32) as Key
}

/// The keys from one row to each row of a part.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Keys([Key; PART]);

/// Room that one thread reuses from part to part.
#[derive(Default)]
pub(crate) struct Scratch {
    /// Indexed by node.
    keys: Vec<Keys>,
    ranks: Vec<Rank>,
}

/// The graph on some rows, its *nodes*.
pub(crate) struct RelativeGraph<'a> {
    engine: &'a Engine,
    nodes: &'a [Row],
    /// Indexed by row: its place among the nodes.
    places: Vec<u32>,
    nearest: Neighbors,
    /// For each node, the place and key of its nearest nodes, padded with the node itself.
    quick: Vec<[(u32, Key); QUICK_WITNESSES]>,
}

impl<'a> RelativeGraph<'a> {
    /// The most rows that one call takes.
    pub const PART: usize = PART;

    pub fn new(engine: &'a Engine, nodes: &'a [Row]) -> Result<Self> {
        let nearest = engine.nearest(nodes, nodes, KNOWN_WITNESSES, Side::Any)?;
        let mut places = vec![0; engine.labels().n_rows()];
        nodes
            .iter()
            .zip(0..)
            .for_each(|(&row, place)| places[row as usize] = place);
        let quick = nearest.iter().zip(0..).map(|(found, own)| {
            let entry = |other: &Neighbor| (places[other.row as usize], key(other.rank));
            std::array::from_fn(|at| found.get(at).map_or((own, Key::MAX), entry))
        });
        let quick = quick.collect();
        Ok(Self {
            engine,
            nodes,
            places,
            nearest,
            quick,
        })
    }

    /// For each node of `part`, the other nodes that are joined to it.
    pub fn joined(&self, part: &[Row], scratch: &mut Scratch) -> Result<Vec<Vec<Row>>> {
        self.measure(part, scratch)?;
        let keys = &scratch.keys[..];
        let points = self.engine.points();

        // Pairs that are farther apart than either's list of nearest nodes reaches stay in doubt.
        let mut joined = vec![Vec::new(); part.len()];
        let mut doubtful: Vec<Vec<Neighbor>> = vec![Vec::new(); part.len()];
        for (place, mut lanes) in self.shortlist(keys) {
            self.engine.context().check()?;
            let i = self.nodes[place];
            while (lanes.trailing_zeros() as usize) < part.len() {
                let lane = lanes.trailing_zeros() as usize;
                lanes &= lanes - 1;
                let j = part[lane];
                let rank = points.rank(i, j);
                let near_j = self.nearest.of(self.places[j as usize] as usize);
                let near_i = self.nearest.of(place);
                let key_to_j = |row: Row| keys[self.places[row as usize] as usize].0[lane];
                let nearer = |other: &&Neighbor| other.rank < rank;
                let refuted = i == j
                    || near_i
                        .iter()
                        .take_while(nearer)
                        .any(|l| key_to_j(l.row) <= key(rank) && points.rank(l.row, j) < rank)
                    || near_j
                        .iter()
                        .take_while(nearer)
                        .any(|l| points.rank(l.row, i) < rank);
                let reaches = |near: &[Neighbor]| near.last().is_some_and(|l| l.rank >= rank);
                if refuted {
                } else if reaches(near_i) || reaches(near_j) {
                    joined[lane].push(i);
                } else {
                    doubtful[lane].push(Neighbor { rank, row: i });
                }
            }
        }

        for (lane, (&j, mut pairs)) in part.iter().zip(doubtful).enumerate() {
            let mut reach = pairs.iter().map(|pair| key(pair.rank)).max();
            for (&l, keys) in self.nodes.iter().zip(keys) {
                let Some(most) = reach else { break };
                let to_j = keys.0[lane];
                if to_j <= most {
                    self.engine.context().check()?;
                    pairs.retain(|i| {
                        to_j > key(i.rank)
                            || points.rank(l, i.row) >= i.rank
                            || points.rank(l, j) >= i.rank
                    });
                    reach = pairs.iter().map(|pair| key(pair.rank)).max();
                }
            }
            joined[lane].extend(pairs.iter().map(|pair| pair.row));
        }
        Ok(joined)
    }

    /// Fills in the keys from every node to the part.
    fn measure(&self, part: &[Row], scratch: &mut Scratch) -> Result<()> {
        if scratch.keys.is_empty() {
            scratch.keys = filled(
                "the graph's work space",
                self.nodes.len(),
                1,
                Keys([0; PART]),
            )?;
        }
        let panel = self.engine.panel(part);
        for (&row, keys) in self.nodes.iter().zip(&mut scratch.keys) {
            self.engine.context().check()?;
            panel.ranks_from(row, &mut scratch.ranks);
            for (target, &rank) in keys.0.iter_mut().zip(&scratch.ranks) {
                *target = key(rank);
            }
        }
        Ok(())
    }

    /// The places of nodes, with a bit for each row of the part that no quick witness refutes.
    fn shortlist(&self, keys: &[Keys]) -> Vec<(usize, u32)> {
        let mut open = Vec::new();
        self.engine.context().simd().vectorize(
            #[inline(always)]
            || {
                for (place, (own, witnesses)) in keys.iter().zip(&self.quick).enumerate() {
                    let mut least = [Key::MAX; PART];
                    for &(witness, to_node) in witnesses {
                        for (least, &to_part) in least.iter_mut().zip(&keys[witness as usize].0) {
                            *least = to_part.max(to_node).min(*least);
                        }
                    }
                    let mut lanes = 0;
                    for (lane, (least, own)) in least.iter().zip(&own.0).enumerate() {
                        lanes |= u32::from(least >= own) << lane;
                    }
                    if lanes != 0 {
                        open.push((place, lanes));
                    }
                }
            },
        );
        open
    }
}
