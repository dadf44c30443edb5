//! Plans a join of queries with rows, block by block. The workers exchange and merge the answers.
//!
//! Each block searches itself first, which gives every query a limit: the distance beyond which no
//! row matters to it. Pairs of blocks then meet in waves, nearest first, and after each wave what a
//! block found is merged into its ledger. A pair is skipped if its bounding boxes are farther apart
//! than any limit.

use std::cell::RefCell;
use std::sync::Arc;

use super::block::Block;
use super::bounds::floor;
use super::job::decode;
use super::join_jobs::{Across, Done, LargestLimit, Merge, Within};
use super::ledger::{ASKS, LedgerView, OFFERED, Question, RowInfo};
use super::link::Handle;
use super::remote::RemoteRows;
use crate::Result;
use crate::data::{Extent, Row};
use crate::distance::{LEAST_ROUTED_WIDTH, ReducedDistance};

/// The most partners that a block has in each of the first waves. Later waves repeat the last
/// number, and reuse the last of these waves' limits. So their jobs do not depend on each other,
/// and a lost ledger repeats few of them.
const PARTNERS: [usize; 3] = [4, 8, 16];
/// Up to this many pairs for each thread are all started at once.
const FEW_PAIRS_PER_THREAD: usize = 3;
/// Roughly the time that a scan takes for a pair of rows, as a share of that of a scan in f32.
const SCAN_COST: f64 = 0.4;
pub(super) const NO_QUERY: u32 = u32::MAX;

/// For every row, its place among the queries or [`NO_QUERY`], and whether it is offered.
pub(super) struct RowRoles(Vec<(u32, bool)>);

impl RowRoles {
    pub fn new(n_rows: usize, queries: &[Row], among: &[Row]) -> Self {
        let mut roles = vec![(NO_QUERY, false); n_rows];
        (queries.iter().zip(0..)).for_each(|(&row, at)| roles[row as usize].0 = at);
        among.iter().for_each(|&row| roles[row as usize].1 = true);
        Self(roles)
    }

    #[inline]
    pub fn of(&self, row: Row) -> (u32, bool) {
        self.0[row as usize]
    }

    /// Whether a row is a query or is offered.
    pub fn has(&self, row: Row) -> bool {
        self.of(row) != (NO_QUERY, false)
    }
}

/// A block whose ledger has been opened.
#[derive(Clone)]
pub(super) struct JoinBlock<'a> {
    cells: Handle<'a>,
    ledger: Handle<'a>,
    /// For each position, its place among the queries or [`NO_QUERY`]. Empty if none asks.
    queries: Vec<u32>,
    n_queries: usize,
    n_offered: usize,
    /// Its bounding box. Empty for a block that was not cut by region, whose box would rule nothing
    /// out.
    extents: Vec<Extent>,
    /// The largest limit of its rows.
    reach: ReducedDistance,
}

/// One question, asked of the rows of many blocks.
pub(super) struct Join<'j, 'a> {
    pub remote: &'j RemoteRows<'a>,
    pub question: Question,
    /// For a count, the radius of each row.
    pub radii: &'j [ReducedDistance],
    /// For a weighted count, the weight of each row.
    pub weights: &'j [u32],
    /// The cells that queries probe.
    pub probing: Option<&'j Handle<'a>>,
}

#[derive(Clone, Copy)]
struct Pair {
    blocks: [usize; 2],
    floor: ReducedDistance,
}

impl<'j, 'a> Join<'j, 'a> {
    pub fn new(remote: &'j RemoteRows<'a>, question: Question) -> Self {
        Self {
            remote,
            question,
            radii: &[],
            weights: &[],
            probing: None,
        }
    }

    /// Opens a block's ledger, unless none of its rows is a query or is offered.
    pub fn open(
        &self,
        (block, extents): (&Block<'a>, &[Extent]),
        roles_of: impl Fn(Row) -> (u32, bool),
    ) -> Result<Option<JoinBlock<'a>>> {
        fn picked<T: Copy>(all: &[T], rows: &[Row]) -> Vec<T> {
            rows.iter()
                .map_while(|&row| all.get(row as usize).copied())
                .collect()
        }
        let with_bits = |(query, offered)| {
            let bits = ASKS * u8::from(query != NO_QUERY) + OFFERED * u8::from(offered);
            (query, bits)
        };
        let (queries, roles): (Vec<u32>, Vec<u8>) = block
            .rows
            .iter()
            .map(|&row| with_bits(roles_of(row)))
            .unzip();
        let [n_queries, n_offered] =
            [ASKS, OFFERED].map(|bits| roles.iter().filter(|&own| own & bits != 0).count());
        if n_queries + n_offered == 0 {
            return Ok(None);
        }
        let info = RowInfo {
            rows: block.rows.clone(),
            classes: picked(self.remote.labels.classes(), &block.rows),
            radii: picked(self.radii, &block.rows),
            weights: picked(self.weights, &block.rows),
            roles,
            ..RowInfo::default()
        };
        let reach = match self.question {
            Question::Nearest { .. } => ReducedDistance::INFINITY,
            Question::Counts => {
                let radii = info.radii.iter().zip(&info.roles);
                (radii
                    .filter_map(|(&radius, &bits)| (bits != 0).then_some(radius))
                    .max())
                .unwrap_or_default()
            }
        };
        let cells = (n_queries * n_offered > 0 || self.probing.is_some()).then_some(&block.handle);
        let inputs: Vec<_> = cells.into_iter().chain(self.probing).collect();
        Ok(Some(JoinBlock {
            cells: Arc::clone(&block.handle),
            ledger: self.remote.link.start(
                &Within {
                    question: self.question,
                    info,
                },
                &inputs,
            )?,
            queries: if n_queries > 0 { queries } else { Vec::new() },
            n_queries,
            n_offered,
            extents: extents.to_vec(),
            reach,
        }))
    }

    /// [`Self::open`] for each of the table's own blocks.
    pub fn open_all(&self, roles_of: impl Fn(Row) -> (u32, bool)) -> Result<Vec<JoinBlock<'a>>> {
        let blocks = self.remote.blocks.iter().zip(&self.remote.boxes);
        blocks
            .filter_map(|(block, extents)| self.open((block, extents), &roles_of).transpose())
            .collect()
    }

    /// Lets the blocks meet. `take` gets each asking block's places among the queries, and its answers.
    pub fn run(
        &self,
        mut blocks: Vec<JoinBlock<'a>>,
        mut take: impl FnMut(&[u32], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (link, mut pairs) = (&self.remote.link, self.pairs(&blocks));
        let asking: Vec<usize> = (0..blocks.len())
            .filter(|&at| blocks[at].n_queries > 0)
            .collect();
        let stage = link
            .context
            .stage("searching blocks", pairs.len() + asking.len());
        // The ledgers from which the jobs take their limits.
        let mut limiting = Vec::new();
        // A few pairs are better started at once than chosen by the first limits.
        let is_worth_waiting = pairs.len() > FEW_PAIRS_PER_THREAD * link.n_threads
            && pairs.iter().any(|pair| pair.floor > ReducedDistance::ZERO);
        let mut unreported = if is_worth_waiting {
            asking.clone()
        } else {
            Vec::new()
        };
        let mut n_waiting = pairs.len();
        for number in 0.. {
            if pairs.is_empty() {
                break;
            }
            // Waiting for the limits also keeps the updates of all but one wave out of memory.
            let reports = link.map(unreported.iter().map(|&at| &blocks[at].ledger), |_| {
                LargestLimit(self.question)
            })?;
            for (&at, reach) in unreported.iter().zip(reports) {
                blocks[at].reach = blocks[at].reach.min(reach);
            }
            pairs.retain(|pair| self.matters(pair, &blocks));
            stage.advance(std::mem::replace(&mut n_waiting, pairs.len()) - pairs.len())?;
            if number < PARTNERS.len() {
                limiting = blocks
                    .iter()
                    .map(|block| Arc::clone(&block.ledger))
                    .collect();
            }
            let most =
                PARTNERS[number.min(PARTNERS.len() - 1)].max(2 * link.n_threads / asking.len());
            unreported = self.meet(
                &next_wave(&mut pairs, &blocks, most),
                &mut blocks,
                &limiting,
            )?;
        }
        drop(limiting);
        link.receive(asking.iter().map(|&at| &blocks[at].ledger), |at, reply| {
            let LedgerView { answers, .. } = decode(reply)?;
            take(&blocks[asking[at]].queries, answers)?;
            stage.advance(1 + std::mem::take(&mut n_waiting))
        })
    }

    /// The pairs in which a query meets a row, nearest first.
    fn pairs(&self, blocks: &[JoinBlock<'a>]) -> Vec<Pair> {
        let (link, mut pairs, mut touching) = (&self.remote.link, Vec::new(), 0.0);
        for (a, one) in blocks.iter().enumerate() {
            for (b, other) in blocks.iter().enumerate().skip(a + 1) {
                let size = (one.n_queries * other.n_offered).max(other.n_queries * one.n_offered);
                if size == 0 {
                    continue;
                }
                let floor = if one.extents.is_empty() || other.extents.is_empty() {
                    ReducedDistance::ZERO
                } else {
                    floor(&link.geometry, |c| one.extents[c], |c| other.extents[c])
                };
                if floor == ReducedDistance::ZERO {
                    touching += size as f64;
                }
                pairs.push(Pair {
                    blocks: [a, b],
                    floor,
                });
            }
        }
        if let (Question::Nearest { .. }, Some(width @ LEAST_ROUTED_WIDTH..)) =
            (self.question, link.routed_width())
        {
            link.context
                .count_scan(touching * width as f64 * SCAN_COST / link.n_threads as f64);
        }
        // Among equally near pairs, each block's partners are spread evenly over the waves.
        pairs.sort_by_key(|pair| (pair.floor, pair.blocks[0] ^ pair.blocks[1]));
        pairs
    }

    fn matters(&self, pair: &Pair, blocks: &[JoinBlock<'a>]) -> bool {
        let [one, other] = pair.blocks.map(|at| &blocks[at]);
        let needs = |one: &JoinBlock<'a>, other: &JoinBlock<'a>| {
            one.n_queries > 0 && other.n_offered > 0 && pair.floor <= one.reach
        };
        match self.question {
            Question::Nearest { .. } => needs(one, other) || needs(other, one),
            Question::Counts => pair.floor < one.reach.max(other.reach),
        }
    }

    /// Starts the jobs of a wave and their merges. Returns the blocks that get a new ledger.
    fn meet(
        &self,
        wave: &[Pair],
        blocks: &mut [JoinBlock<'a>],
        limiting: &[Handle<'a>],
    ) -> Result<Vec<usize>> {
        let (link, question) = (&self.remote.link, self.question);
        let updates = RefCell::new(vec![Vec::new(); blocks.len()]);
        // A worker fetches the blocks of all the jobs that it is given, so it gets a few at a time.
        let is_paced = wave.len() > FEW_PAIRS_PER_THREAD * link.n_threads;
        let start = |(): &(), &&Pair { blocks: [a, b], .. }: &&Pair| {
            let inputs = [
                &blocks[a].cells,
                &blocks[b].cells,
                &limiting[a],
                &limiting[b],
            ];
            let found = link.start(&Across(question), &inputs)?;
            for (own, other) in [(a, b), (b, a)] {
                if blocks[own].n_queries > 0 && blocks[other].n_offered > 0 {
                    updates.borrow_mut()[own].push((Arc::clone(&found), own == b));
                }
            }
            Ok(is_paced.then(|| (Done, vec![found])))
        };
        link.for_each(&mut (), wave.iter(), start, |(), _, ()| {})?;
        let updates = updates.into_inner();
        let mut merged = Vec::new();
        for (at, updates) in updates
            .iter()
            .enumerate()
            .filter(|(_, updates)| !updates.is_empty())
        {
            let is_second = updates.iter().map(|&(_, is_second)| is_second).collect();
            let inputs: Vec<_> = [&blocks[at].ledger]
                .into_iter()
                .chain(updates.iter().map(|(found, _)| found))
                .collect();
            blocks[at].ledger = link.start(
                &Merge {
                    question,
                    is_second,
                },
                &inputs,
            )?;
            merged.push(at);
        }
        Ok(merged)
    }
}

/// Takes the first pairs that leave no asking block with more than `most` partners.
fn next_wave(pairs: &mut Vec<Pair>, blocks: &[JoinBlock<'_>], most: usize) -> Vec<Pair> {
    let mut partners = vec![0; blocks.len()];
    let joins = |pair: &mut Pair| {
        let has_room = pair.blocks.iter().all(|&at| partners[at] < most);
        for at in pair.blocks {
            partners[at] += usize::from(has_room && blocks[at].n_queries > 0);
        }
        has_room
    };
    pairs.extract_if(.., joins).collect()
}
