//! Each row's nearest rows, sorted once, from which the neighbours in any subset are read off.

use rayon::prelude::*;

use super::bits::{Bits, ones};
use crate::Result;
use crate::data::Row;
use crate::distance::{Panel, Rank};
use crate::limits::{filled, reserved};
use crate::neighbors::{Engine, Neighbor, Search, Side};

/// Lists are cut so that they hold about this many entries in all, but no shorter than the least.
const MOST_ENTRIES: usize = 1 << 23;
const LEAST_DEPTH: usize = 16;
/// The most neighbours asked for at once.
const LARGEST_BATCH: usize = 1 << 20;
/// With more members and more queries than this, an index pays for itself.
const LARGEST_SCAN: usize = 2048;
/// As many verdicts as a byte can count.
const BYTE: usize = 255;

/// A position in a row's list (the high bits) and a row (the low bits), so that the nearer is less.
pub(super) type Key = u32;
/// Fills a place for which there is no member.
pub(super) const VACANT: Key = Key::MAX;

/// The nearest rows of each row, and the lists that each row is in.
pub(super) struct Ranking<'a> {
    pub engine: &'a Engine,
    depth: usize,
    row_bits: u32,
    nearest: Vec<Row>,
    /// For each row, the rows that list it with the positions at which they do, ascending.
    listers: Vec<Key>,
    starts: Vec<usize>,
}

impl<'a> Ranking<'a> {
    /// Lists up to `depth` rows for each row. Results do not depend on it.
    pub fn new(engine: &'a Engine, depth: usize) -> Result<Self> {
        let n = engine.labels().n_rows();
        let row_bits = n.next_power_of_two().ilog2();
        let depth = (depth.min((MOST_ENTRIES / n).max(LEAST_DEPTH)))
            .min(n - 1)
            .min((VACANT >> row_bits) as usize - 1);
        let rows: Vec<Row> = (0..n as Row).collect();
        let mut nearest = reserved("the neighbour lists", n, depth)?;
        let stage = engine.context().stage("neighbours", n);
        for batch in rows.chunks(LARGEST_BATCH / depth.max(1)) {
            let found = engine.nearest(batch, &rows, depth.max(1), Side::Any)?;
            nearest.extend(found.iter().flatten().map(|neighbor| neighbor.row));
            stage.advance(batch.len())?;
        }

        let mut starts = vec![0; n + 1];
        nearest.iter().for_each(|&row| starts[row as usize] += 1);
        (0..n).for_each(|row| starts[row + 1] += starts[row]);
        let mut listers = filled("the neighbour lists", n, depth, VACANT)?;
        for position in (0..depth).rev() {
            stage.advance(0)?;
            for (row, list) in nearest.chunks_exact(depth).enumerate().rev() {
                let start = &mut starts[list[position] as usize];
                *start -= 1;
                listers[*start] = (position << row_bits | row) as Key;
            }
        }
        Ok(Self {
            engine,
            depth,
            row_bits,
            nearest,
            listers,
            starts,
        })
    }

    pub fn n_rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The row of a key that is not vacant.
    #[inline]
    pub fn row(&self, key: Key) -> Row {
        key & ((1 << self.row_bits) - 1)
    }

    /// About how many places of a list must be read to meet `count` of `size` members.
    pub fn steps(&self, count: usize, size: usize) -> usize {
        (count.saturating_mul(self.n_rows()) / size.max(1)).min(self.depth)
    }

    /// For each row in turn, `width` places with its nearest members.
    pub fn neighbors(&self, bits: &Bits, members: &[Row], width: usize) -> Result<Vec<Key>> {
        let mut keys = filled("the neighbour lists", self.n_rows(), width, VACANT)?;
        // The members announce themselves to the rows that list them early, which settles most.
        let announced = match width {
            1 => self.announce::<1>(members, &mut keys),
            2 => self.announce::<2>(members, &mut keys),
            3 => self.announce::<3>(members, &mut keys),
            4 => self.announce::<4>(members, &mut keys),
            _ => 0,
        };
        let mut unsettled = Vec::new();
        for (row, places) in (0..).zip(keys.chunks_exact_mut(width)) {
            if places[width - 1] == VACANT && !self.read_on(row, announced, bits, places) {
                unsettled.push(row);
            }
        }
        self.search(&unsettled, members, width, |row, nearest| {
            self.store(nearest, &mut keys[row as usize * width..][..width]);
        })?;
        Ok(keys)
    }

    /// Returns how many places of each list it has dealt with.
    fn announce<const WIDTH: usize>(&self, members: &[Row], keys: &mut [Key]) -> usize {
        let (places, _) = keys.as_chunks_mut::<WIDTH>();
        let depth = self.steps(WIDTH + 3, members.len());
        let end = (depth as Key) << self.row_bits;
        for &member in members {
            let (from, to) = (
                self.starts[member as usize],
                self.starts[member as usize + 1],
            );
            for &lister in self.listers[from..to].iter().take_while(|&&key| key < end) {
                let row = self.row(lister);
                let mut key = lister - row + member;
                for place in &mut places[row as usize] {
                    (*place, key) = (key.min(*place), key.max(*place));
                }
            }
        }
        depth
    }

    /// Fills the vacant places from the row's list, starting at a position. False if it runs out.
    #[inline]
    fn read_on(&self, row: Row, from: usize, bits: &Bits, places: &mut [Key]) -> bool {
        let list = &self.nearest[row as usize * self.depth..][..self.depth];
        let mut members = (from..self.depth).filter(|&position| bits.has(list[position]));
        let mut vacancies = places.iter_mut().filter(|place| **place == VACANT);
        vacancies.all(|place| {
            let key = |position: usize| (position as Key) << self.row_bits | list[position];
            *place = members.next().map_or(VACANT, key);
            *place != VACANT
        })
    }

    /// Drops a former member from a row's places, and reads the next. False if the list runs out.
    #[inline]
    pub fn replace(&self, row: Row, former: Row, bits: &Bits, places: &mut [Key]) -> bool {
        let last = places.len() - 1;
        let from = (places[last] >> self.row_bits) as usize + 1;
        let at = places.iter().position(|&key| self.row(key) == former);
        (at.unwrap_or(last)..last).for_each(|at| places[at] = places[at + 1]);
        places[last] = VACANT;
        self.read_on(row, from, bits, places)
    }

    /// Fills places with members that were found by a search, as if from beyond the list.
    #[inline]
    pub fn store(&self, nearest: &[Neighbor], places: &mut [Key]) {
        let beyond = (self.depth as Key) << self.row_bits;
        for (at, place) in places.iter_mut().enumerate() {
            *place = nearest.get(at).map_or(VACANT, |found| beyond | found.row);
        }
    }

    /// Shows each of the rows its `width` nearest members, found without the lists.
    fn search(
        &self,
        rows: &[Row],
        members: &[Row],
        width: usize,
        mut found: impl FnMut(Row, &[Neighbor]),
    ) -> Result<()> {
        if rows.len().min(members.len()) > LARGEST_SCAN {
            let lists = self.engine.nearest(rows, members, width, Side::Any)?;
            (rows.iter().zip(lists.iter())).for_each(|(&row, nearest)| found(row, nearest));
        } else if !rows.is_empty() {
            let mut scan = Scan::new(self.engine, members, width);
            for &row in rows {
                self.engine.context().check()?;
                found(row, scan.nearest(row));
            }
        }
        Ok(())
    }

    /// For up to 64 subsets, how many rows are 1-correct on each. One walk down a row's list serves
    /// them all, with one bit of a word for each.
    pub fn count_correct_together(&self, subsets: &[Bits]) -> Result<Vec<usize>> {
        let classes = self.engine.labels().classes();
        let members: Vec<Vec<Row>> = subsets.iter().map(Bits::rows).collect();
        let mut holders = vec![0_u64; self.n_rows()];
        for (lane, members) in members.iter().enumerate() {
            (members.iter()).for_each(|&row| holders[row as usize] |= 1 << lane);
        }
        let walk = |first: usize| {
            let (mut tallies, mut unsettled) = ([0_u64; 8], Vec::new());
            for row in first..classes.len().min(first + BYTE) {
                let (mut open, mut correct) = (u64::MAX >> (64 - subsets.len()), 0);
                for stretch in self.nearest[row * self.depth..][..self.depth].chunks(8) {
                    for &other in stretch {
                        let settled = holders[other as usize] & open;
                        correct |= settled * u64::from(classes[other as usize] == classes[row]);
                        open ^= settled;
                    }
                    if open == 0 {
                        break;
                    }
                }
                unsettled.extend(ones(open).map(|lane| (lane, row as Row)));
                for (bit, tally) in tallies.iter_mut().enumerate() {
                    *tally += correct >> bit & 0x0101_0101_0101_0101;
                }
            }
            self.engine.context().check().map(|()| (tallies, unsettled))
        };
        let blocks = (0..classes.len()).into_par_iter().step_by(BYTE);
        let blocks: Vec<_> = blocks.with_min_len(4).map(walk).collect::<Result<_>>()?;
        let mut unsettled = vec![Vec::new(); subsets.len()];
        for &(lane, row) in blocks.iter().flat_map(|(_, unsettled)| unsettled) {
            unsettled[lane as usize].push(row);
        }
        let count = |lane: usize| {
            let bytes = blocks
                .iter()
                .map(|(tallies, _)| tallies[lane % 8].to_le_bytes());
            let mut correct = bytes.map(|bytes| usize::from(bytes[lane / 8])).sum();
            self.search(&unsettled[lane], &members[lane], 1, |row, nearest| {
                let class = nearest.first().map(|found| classes[found.row as usize]);
                correct += usize::from(class == Some(classes[row as usize]));
            })?;
            Ok(correct)
        };
        (0..subsets.len()).into_par_iter().map(count).collect()
    }
}

/// Nearest members by a scan of them all, which is the fastest way when either they or the queries
/// are few.
pub(super) struct Scan<'a> {
    pub panel: Panel<'a>,
    ranks: Vec<Rank>,
    places: Vec<Neighbor>,
}

impl<'a> Scan<'a> {
    pub fn new(engine: &'a Engine, members: &[Row], width: usize) -> Self {
        Self {
            panel: engine.panel(members),
            ranks: Vec::new(),
            places: vec![Neighbor::NONE; width],
        }
    }

    pub fn nearest(&mut self, query: Row) -> &[Neighbor] {
        self.panel.ranks_from(query, &mut self.ranks);
        self.places.fill(Neighbor::NONE);
        let mut limit = Rank::INFINITY;
        for (&rank, &row) in self.ranks.iter().zip(self.panel.rows()) {
            if rank <= limit && row != query {
                Neighbor { rank, row }.offer_to(&mut self.places);
                limit = self.places[self.places.len() - 1].rank;
            }
        }
        Neighbor::found(&self.places)
    }
}
