//! Each row's centroid neighbours, up to the first enemy among them.
//!
//! Taking a duplicate of the centre does not move the target. So duplicates of one class share a
//! group that is grown with none of them left out, and each then leaves out itself.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use crate::Result;
use crate::data::{Labels, Row};
use crate::neighbors::{Engine, Locator, Neighbor, Search};

/// Groups that grow side by side, so that one pass over the rows serves them all.
const GROUPS_AT_ONCE: usize = 20;

/// Rows of one class, in whichever form is smaller.
enum Group {
    Listed(Box<[Row]>),
    /// One bit for each row of the class, and how many are set.
    Marked(FixedBitSet, usize),
}

/// The group of every row. The rows must have coordinates.
pub(crate) struct CentroidGroups<'a> {
    labels: &'a Labels,
    classes: Vec<Vec<Row>>,
    groups: Vec<Group>,
    /// Indexed by row: its place in `groups`, and the group's size without it.
    places: Vec<(u32, u32)>,
}

impl<'a> CentroidGroups<'a> {
    /// `rows` are all the engine's, ascending.
    pub fn new(engine: &'a Engine, rows: &[Row]) -> Result<Self> {
        let labels = engine.labels();
        let classes = labels.by_class(rows);
        let (locator, next) = (Locator::new(engine), AtomicUsize::new(0));
        let duplicates = locator.duplicates();
        let firsts = duplicates.firsts();
        let stage = engine.context().stage("groups", firsts.len());
        let work = |_| {
            let (mut growing, mut grown, mut spare) = (Vec::new(), Vec::new(), Vec::new());
            loop {
                let waiting = std::iter::from_fn(|| firsts.get(next.fetch_add(1, Relaxed)));
                let starting = waiting.take(GROUPS_AT_ONCE - growing.len());
                growing.extend(starting.map(|&row| {
                    let used = spare.pop();
                    let used = used.unwrap_or_else(|| FixedBitSet::with_capacity(rows.len()));
                    GrowingGroup::new(engine, duplicates.of(row), used)
                }));
                if growing.is_empty() {
                    return Ok(grown);
                }
                let targets: Vec<&[f64]> = growing.iter().map(|g| &g.target[..]).collect();
                let has_used = |at: usize, row: Row| growing[at].used.contains(row as usize);
                let found = locator.nearest(&targets, &has_used);
                let (mut found, before) = (found.into_iter(), grown.len());
                let ended = growing.extract_if(.., |growth| {
                    !found
                        .next()
                        .is_some_and(|nearest| growth.take(engine, nearest))
                });
                for GrowingGroup {
                    row,
                    members,
                    mut used,
                    ..
                } in ended
                {
                    let is_used = |&row: &Row| used.contains(row as usize);
                    let n_inside = duplicates.of(row).partition_point(is_used);
                    members.iter().for_each(|&row| used.remove(row as usize));
                    spare.push(used);
                    let class = &classes[labels.of(row) as usize];
                    grown.push((row, n_inside, Group::new(members, class)));
                }
                stage.advance(grown.len() - before)?;
            }
        };
        let workers = (0..rayon::current_num_threads()).into_par_iter();
        let grown: Vec<Vec<_>> = workers.map(work).collect::<Result<_>>()?;
        let (mut groups, mut places) = (Vec::new(), vec![(0, 0); rows.len()]);
        for (first, n_inside, group) in grown.into_iter().flatten() {
            for (at, &row) in duplicates.of(first).iter().enumerate() {
                let size = group.len() - usize::from(at < n_inside);
                places[row as usize] = (groups.len() as u32, size as u32);
            }
            groups.push(group);
        }
        Ok(Self {
            labels,
            classes,
            groups,
            places,
        })
    }

    pub fn size(&self, row: Row) -> usize {
        self.places[row as usize].1 as usize
    }

    pub fn of(&self, row: Row) -> impl Iterator<Item = Row> {
        let (listed, marked) = match &self.groups[self.places[row as usize].0 as usize] {
            Group::Listed(rows) => (&rows[..], None),
            Group::Marked(bits, _) => (&[][..], Some(bits)),
        };
        let class = &self.classes[self.labels.of(row) as usize];
        let marked = marked
            .into_iter()
            .flat_map(FixedBitSet::ones)
            .map(|at| class[at]);
        (listed.iter().copied().chain(marked)).filter(move |&other| other != row)
    }
}

impl Group {
    fn new(members: Vec<Row>, class: &[Row]) -> Self {
        if members.len() <= 2 * class.len().div_ceil(64) {
            return Self::Listed(members.into());
        }
        let mut bits = FixedBitSet::with_capacity(class.len());
        bits.extend(
            members
                .iter()
                .map(|member| class.partition_point(|row| row < member)),
        );
        Self::Marked(bits, members.len())
    }

    fn len(&self) -> usize {
        match self {
            Self::Listed(rows) => rows.len(),
            Self::Marked(_, len) => *len,
        }
    }
}

/// A row's group so far.
struct GrowingGroup {
    row: Row,
    members: Vec<Row>,
    /// The same, as a bit for each row.
    used: FixedBitSet,
    center: Vec<f64>,
    /// The sum of the members' differences from the centre.
    offset: Vec<f64>,
    /// The row nearest to this brings the mean of the members closest to the centre.
    target: Vec<f64>,
}

fn spread(engine: &Engine, row: Row, cells: &mut [f64]) {
    cells.fill(0.0);
    engine
        .points()
        .row(row)
        .for_each(|column, x| cells[column] = x);
}

impl GrowingGroup {
    /// The group of some duplicates. `used` has no bit set.
    fn new(engine: &Engine, duplicates: &[Row], mut used: FixedBitSet) -> Self {
        let row = duplicates[0];
        // A row without duplicates is spared the query that would find itself.
        let members = Vec::from_iter((duplicates.len() == 1).then_some(row));
        used.extend(members.iter().map(|&row| row as usize));
        let offset = vec![0.0; engine.points().width()];
        let mut center = offset.clone();
        spread(engine, row, &mut center);
        Self {
            row,
            members,
            used,
            target: center.clone(),
            center,
            offset,
        }
    }

    /// Adds the row that is nearest to the target, or returns false if that ends the group.
    fn take(&mut self, engine: &Engine, next: Neighbor) -> bool {
        let labels = engine.labels();
        if !next.is_some() || labels.of(next.row) != labels.of(self.row) {
            return false;
        }
        self.members.push(next.row);
        self.used.insert(next.row as usize);
        spread(engine, next.row, &mut self.target);
        let columns = self
            .target
            .iter_mut()
            .zip(&mut self.offset)
            .zip(&self.center);
        for ((cell, offset), center) in columns {
            *offset += *cell - center;
            *cell = center - *offset;
        }
        true
    }
}
