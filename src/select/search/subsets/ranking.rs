//! Each row's nearest rows, sorted once, from which the neighbours in any subset are read off.

use rayon::prelude::*;

use super::bits::{Bits, rows_of};
use super::columns::Columns;
use super::list_entry::{ListEntry, VACANT};
use super::scan::Scan;
use crate::Result;
use crate::data::Row;
use crate::limits::{bytes_to_search, ensure_room, filled, reserved};
use crate::neighbors::{Engine, Neighbor, Search, Side};
use crate::numeric::ones;

/// Lists are cut so that they hold about this many entries in all, but no shorter than the least.
const MOST_ENTRIES: usize = 1 << 23;
const LEAST_DEPTH: usize = 16;
/// The most neighbours asked for at once.
const LARGEST_BATCH: usize = 1 << 20;
/// With more members and more queries than this, an index pays for itself.
const LARGEST_SCAN: usize = 256;
/// A member of one of this many last subsets is likely to come again.
const RECENT: usize = 100;
/// The rows of one parallel task.
const CHUNK: usize = 1024;

/// The nearest rows of each row, and the lists that each row is in.
pub(super) struct Ranking<'a> {
    pub engine: &'a Engine,
    depth: usize,
    row_bits: u32,
    nearest: Vec<Row>,
    /// For each row, the rows that list it with the positions at which they do, ascending.
    reverse_lists: Vec<ListEntry>,
    starts: Vec<usize>,
    /// Made when a subset is first too small for the lists.
    columns: Option<Columns<'a>>,
    /// The share of the lists that ran out when they were last used.
    exhausted: f64,
    /// For each row, the last subset that held it, counted by `subsets_seen`.
    last_seen: Vec<usize>,
    subsets_seen: usize,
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
        // The lists, their reverse, and a batch of the engine's own with its copy.
        let lists = n * depth * 2 * size_of::<Row>()
            + LARGEST_BATCH.min(n * depth) * 2 * size_of::<Neighbor>();
        ensure_room(
            "the neighbour lists",
            lists + bytes_to_search(n, 2 * engine.points().n_bytes()),
        )?;
        let mut nearest = reserved("the neighbour lists", n, depth)?;
        let stage = engine.context().stage("neighbours", n);
        for batch in rows.chunks(LARGEST_BATCH / depth.max(1)) {
            let found = engine.nearest_exactly(batch, &rows, depth.max(1), Side::Any)?;
            nearest.extend(found.iter().flatten().map(|neighbor| neighbor.row));
            stage.advance(batch.len())?;
        }

        let mut starts = vec![0; n + 1];
        nearest.iter().for_each(|&row| starts[row as usize] += 1);
        (0..n).for_each(|row| starts[row + 1] += starts[row]);
        let mut reverse_lists = filled("the neighbour lists", n, depth, VACANT)?;
        for position in (0..depth).rev() {
            stage.advance(0)?;
            for (row, list) in nearest.chunks_exact(depth).enumerate().rev() {
                let start = &mut starts[list[position] as usize];
                *start -= 1;
                reverse_lists[*start] = (position << row_bits | row) as ListEntry;
            }
        }
        Ok(Self {
            engine,
            depth,
            row_bits,
            nearest,
            reverse_lists,
            starts,
            columns: None,
            exhausted: 0.0,
            last_seen: vec![0; n],
            subsets_seen: RECENT,
        })
    }

    pub fn n_rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The row of an entry that is not vacant.
    #[inline]
    pub fn row(&self, entry: ListEntry) -> Row {
        entry & ((1 << self.row_bits) - 1)
    }

    /// About how many places of a list must be read to meet `count` of `size` members.
    pub fn steps(&self, count: usize, size: usize) -> usize {
        (count.saturating_mul(self.n_rows()) / size.max(1)).min(self.depth)
    }

    /// Whether a subset is so small that many lists would run out before `needed` members are met.
    pub fn is_sparse(&self, size: usize, needed: usize) -> bool {
        let expected_in_list = size as f64 * self.depth as f64 / self.n_rows() as f64;
        expected_in_list < 1.5 * (needed + 1) as f64
    }

    /// For each of one or two subsets, and for each row in turn, `needed` places with its nearest
    /// members, then `spare` places that hold the next ones where they came cheaply.
    pub fn neighbors(
        &mut self,
        subsets: &[Bits],
        needed: usize,
        spare: usize,
    ) -> Result<Vec<Vec<ListEntry>>> {
        let (n, width) = (self.n_rows(), needed + spare);
        let members: Vec<Vec<Row>> = subsets.iter().map(rows_of).collect();
        let prefers = |members: &&Vec<Row>| self.prefers_columns(members, needed, width);
        if members.iter().filter(prefers).count() < subsets.len() {
            let listed = |bits| {
                let (entries, exhausted) = self.listed_neighbors(bits, needed, spare)?;
                self.exhausted = exhausted as f64 / n as f64;
                Ok(entries)
            };
            return subsets.iter().map(listed).collect();
        }
        let vacant = |_| filled("the neighbour lists", n, width, VACANT);
        let mut entries: Vec<_> = subsets.iter().map(vacant).collect::<Result<_>>()?;
        let beyond = self.beyond();
        let columns = match &mut self.columns {
            Some(columns) => columns,
            empty => empty.insert(Columns::new(self.engine)?),
        };
        columns.neighbors(&members, width, beyond, &mut entries)?;
        (subsets.iter().zip(&members).zip(entries))
            .map(|((bits, members), entries)| self.settle(bits, members, (needed, width), entries))
            .collect()
    }

    /// Fills the places that the columns left in doubt.
    fn settle(
        &self,
        bits: &Bits,
        members: &[Row],
        (needed, width): (usize, usize),
        mut entries: Vec<ListEntry>,
    ) -> Result<Vec<ListEntry>> {
        let rows = (0..).zip(entries.chunks_exact(width));
        let unsettled = rows.filter(|(_, places)| places[needed - 1] == VACANT);
        let mut unsettled: Vec<Row> = unsettled.map(|(row, _)| row).collect();
        unsettled.retain(|&row| {
            let places = &mut entries[row as usize * width..][..width];
            places.fill(VACANT);
            !self.read_on(row, 0, bits, &mut places[..needed])
        });
        self.complete(&unsettled, members, width, entries)
    }

    /// Weighs the two ways, in units of one scanned pair for each row. Results do not depend on it.
    fn prefers_columns(&mut self, members: &[Row], needed: usize, width: usize) -> bool {
        if !Columns::can_serve(self.n_rows(), members.len(), width) {
            return false;
        }
        self.subsets_seen += 1;
        let mut novel = 0_u32;
        for &member in members {
            let last = std::mem::replace(&mut self.last_seen[member as usize], self.subsets_seen);
            novel += u32::from(last + RECENT < self.subsets_seen);
        }
        let size = members.len() as f64;
        let by_columns = 0.03 * (width + 1) as f64 * size + 0.3 * f64::from(novel);
        let by_lists = 15.0 * needed as f64 + self.exhausted * (size + 100.0);
        self.is_sparse(members.len(), needed) || by_columns < by_lists
    }

    /// [`Self::neighbors`] without the cache, so that threads can share the ranking. Also returns
    /// how many lists ran out.
    pub fn listed_neighbors(
        &self,
        bits: &Bits,
        needed: usize,
        spare: usize,
    ) -> Result<(Vec<ListEntry>, usize)> {
        let (members, width) = (rows_of(bits), needed + spare);
        let mut entries = filled("the neighbour lists", self.n_rows(), width, VACANT)?;
        // Most rows list a member near the front, and are found quickest through the reverse lists.
        let covered = match needed {
            1 => self.offer_members::<1>(&members, width, &mut entries),
            2 => self.offer_members::<2>(&members, width, &mut entries),
            3 => self.offer_members::<3>(&members, width, &mut entries),
            4 => self.offer_members::<4>(&members, width, &mut entries),
            _ => 0,
        };
        let mut unsettled = Vec::new();
        for (row, places) in (0..).zip(entries.chunks_exact_mut(width)) {
            let places = &mut places[..needed];
            if places[needed - 1] == VACANT && !self.read_on(row, covered, bits, places) {
                unsettled.push(row);
            }
        }
        Ok((
            self.complete(&unsettled, &members, width, entries)?,
            unsettled.len(),
        ))
    }

    fn complete(
        &self,
        rows: &[Row],
        members: &[Row],
        width: usize,
        mut entries: Vec<ListEntry>,
    ) -> Result<Vec<ListEntry>> {
        self.search(rows, members, width, |row, nearest| {
            self.store(nearest, &mut entries[row as usize * width..][..width]);
        })?;
        Ok(entries)
    }

    /// The position of members that were not read from a list.
    fn beyond(&self) -> ListEntry {
        (self.depth as ListEntry) << self.row_bits
    }

    /// Offers each member to the rows that list it near the front. Returns how many places of each
    /// list that covers.
    fn offer_members<const NEEDED: usize>(
        &self,
        members: &[Row],
        width: usize,
        entries: &mut [ListEntry],
    ) -> usize {
        let depth = self.steps(NEEDED + 3, members.len());
        let end = (depth as ListEntry) << self.row_bits;
        for &member in members {
            let (from, to) = (
                self.starts[member as usize],
                self.starts[member as usize + 1],
            );
            for &reverse in self.reverse_lists[from..to]
                .iter()
                .take_while(|&&entry| entry < end)
            {
                let row = self.row(reverse);
                let mut entry = reverse - row + member;
                for place in &mut entries[row as usize * width..][..NEEDED] {
                    (*place, entry) = (entry.min(*place), entry.max(*place));
                }
            }
        }
        depth
    }

    /// Fills the vacant places from the row's list, starting at a position. False if it runs out.
    #[inline]
    fn read_on(&self, row: Row, from: usize, bits: &Bits, places: &mut [ListEntry]) -> bool {
        let list = &self.nearest[row as usize * self.depth..][..self.depth];
        let mut members =
            (from..self.depth).filter(|&position| bits.contains(list[position] as usize));
        let mut vacancies = places.iter_mut().filter(|place| **place == VACANT);
        vacancies.all(|place| {
            let entry = |position: usize| (position as ListEntry) << self.row_bits | list[position];
            *place = members.next().map_or(VACANT, entry);
            *place != VACANT
        })
    }

    /// Drops former members from a row's places, and sees that `needed` are filled. False if the
    /// list runs out.
    #[inline]
    pub fn refill(&self, row: Row, needed: usize, bits: &Bits, places: &mut [ListEntry]) -> bool {
        let from = (places[needed - 1] >> self.row_bits) as usize + 1;
        let mut len = 0;
        for at in 0..places.len() {
            let entry = std::mem::replace(&mut places[at], VACANT);
            if entry != VACANT && bits.contains(self.row(entry) as usize) {
                places[len] = entry;
                len += 1;
            }
        }
        len >= needed || self.read_on(row, from, bits, &mut places[..needed])
    }

    /// Fills places with members that were found by a search.
    #[inline]
    pub fn store(&self, nearest: &[Neighbor], places: &mut [ListEntry]) {
        for (at, place) in places.iter_mut().enumerate() {
            *place = nearest
                .get(at)
                .map_or(VACANT, |found| self.beyond() | found.row);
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
            let lists = self
                .engine
                .nearest_exactly(rows, members, width, Side::Any)?;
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
        let members: Vec<Vec<Row>> = subsets.iter().map(rows_of).collect();
        let mut holders = vec![0_u64; self.n_rows()];
        for (lane, members) in members.iter().enumerate() {
            (members.iter()).for_each(|&row| holders[row as usize] |= 1 << lane);
        }
        let walk = |first: usize| {
            let (mut counts, mut unsettled) = ([0_u64; 64], Vec::new());
            for row in first..classes.len().min(first + CHUNK) {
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
                for (lane, count) in counts.iter_mut().enumerate() {
                    *count += correct >> lane & 1;
                }
            }
            self.engine.context().check().map(|()| (counts, unsettled))
        };
        let blocks = (0..classes.len()).into_par_iter().step_by(CHUNK);
        let blocks: Vec<_> = blocks.map(walk).collect::<Result<_>>()?;
        let mut unsettled = vec![Vec::new(); subsets.len()];
        for &(lane, row) in blocks.iter().flat_map(|(_, unsettled)| unsettled) {
            unsettled[lane].push(row);
        }
        let count = |lane: usize| {
            let mut correct = blocks.iter().map(|(counts, _)| counts[lane] as usize).sum();
            self.search(&unsettled[lane], &members[lane], 1, |row, nearest| {
                let class = nearest.first().map(|found| classes[found.row as usize]);
                correct += usize::from(class == Some(classes[row as usize]));
            })?;
            Ok(correct)
        };
        (0..subsets.len()).into_par_iter().map(count).collect()
    }
}
