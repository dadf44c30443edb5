//! Sketched rows, packed sixteen to a leaf with one line for each axis.

use super::lanes::{LANES, Line, Mask, Words, lanes_of};
use crate::data::{Class, Row, class_of};

/// Who is in a leaf.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leaf {
    pub rows: Words,
    pub classes: Words,
}

#[derive(Clone, Debug)]
pub(crate) struct Leaves {
    width: usize,
    lines: Vec<Line>,
    pub members: Vec<Leaf>,
    /// The lanes that hold a row.
    pub live: Vec<Mask>,
}

/// A leaf that is being filled.
pub(crate) struct LeafMut<'a> {
    lines: &'a mut [Line],
    members: &'a mut Leaf,
    live: &'a mut Mask,
}

impl LeafMut<'_> {
    #[inline]
    pub fn set(&mut self, lane: usize, row: Row, class: Class, coordinates: &[f32]) {
        self.lines
            .iter_mut()
            .zip(coordinates)
            .for_each(|(line, &x)| line.0[lane] = x);
        self.members.rows.0[lane] = row;
        self.members.classes.0[lane] = class;
        *self.live |= 1 << lane;
    }
}

impl Leaves {
    pub fn empty(width: usize, count: usize) -> Self {
        let mut leaves = Self {
            width,
            lines: Vec::new(),
            members: Vec::new(),
            live: Vec::new(),
        };
        leaves.resize(count);
        leaves
    }

    /// Full leaves of these rows in turn, without coordinates. There may be no `classes`.
    pub fn naming(rows: &[Row], classes: &[Class]) -> Self {
        Self::holding(rows, classes, 0, |_| [])
    }

    /// As [`Self::naming`], with `width` coordinates for each row.
    pub fn holding<C: AsRef<[f32]>>(
        rows: &[Row],
        classes: &[Class],
        width: usize,
        coordinates: impl Fn(Row) -> C,
    ) -> Self {
        let mut leaves = Self::empty(width, rows.len().div_ceil(LANES));
        for (slot, &row) in rows.iter().enumerate() {
            let class = class_of(row, classes);
            (leaves.get_mut(slot / LANES)).set(slot % LANES, row, class, coordinates(row).as_ref());
        }
        leaves
    }

    pub fn resize(&mut self, count: usize) {
        self.lines.resize(count * self.width, Line([0.0; LANES]));
        self.members.resize(
            count,
            Leaf {
                rows: Words([0; LANES]),
                classes: Words([0; LANES]),
            },
        );
        self.live.resize(count, 0);
    }

    pub fn len(&self) -> usize {
        self.live.len()
    }

    #[inline(always)]
    pub fn lines(&self, leaf: usize) -> &[Line] {
        &self.lines[leaf * self.width..][..self.width]
    }

    pub fn get_mut(&mut self, leaf: usize) -> LeafMut<'_> {
        let lines = &mut self.lines[leaf * self.width..][..self.width];
        LeafMut {
            lines,
            members: &mut self.members[leaf],
            live: &mut self.live[leaf],
        }
    }

    pub fn par_iter_mut(
        &mut self,
    ) -> impl rayon::iter::IndexedParallelIterator<Item = LeafMut<'_>> {
        use rayon::prelude::*;
        (self
            .lines
            .par_chunks_mut(self.width)
            .zip(&mut self.members)
            .zip(&mut self.live))
        .map(|((lines, members), live)| LeafMut {
            lines,
            members,
            live,
        })
    }

    /// Each row with its slot, which is 16 × its leaf + its lane.
    pub fn slots(&self) -> impl Iterator<Item = (usize, Row)> {
        self.members
            .iter()
            .zip(&self.live)
            .enumerate()
            .flat_map(|(leaf, (members, &live))| {
                lanes_of(live).map(move |lane| (leaf * LANES + lane, members.rows.0[lane]))
            })
    }
}
