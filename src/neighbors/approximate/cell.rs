//! The rows of one cell, packed for a scan.

use crate::Simd;
use crate::data::{Class, Row};
use crate::distance::kernels::{CodedQueries, CodedRows, Codes, Leaves, Norms, Sketch, Tiles};
use crate::neighbors::tree::{Driver, Pairing, Scanned};

/// Rows in f32, and in bytes too if they are to be scanned so.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub sketch: &'a Sketch,
    pub coded: Option<&'a CodedRows>,
}

#[derive(Debug)]
pub(super) struct Cell {
    pub leaves: Leaves,
    packing: Packing,
}

#[derive(Debug)]
enum Packing {
    Singles(Norms),
    Bytes(Codes),
}

impl Cell {
    /// There may be no `classes`.
    pub fn new(source: Source<'_>, rows: &[Row], classes: &[Class]) -> Self {
        let Source { sketch, coded } = source;
        let Some(coded) = coded else {
            let leaves = Leaves::holding(rows, classes, sketch.width(), |row| sketch.row(row));
            let packing = Packing::Singles(Norms::new(sketch, &leaves));
            return Self { leaves, packing };
        };
        coded.prefetch_rows(rows);
        let leaves = Leaves::naming(rows, classes);
        let packing = Packing::Bytes(Codes::of_coded(coded, &leaves));
        Self { leaves, packing }
    }

    /// The cell, ready for the rows of this sketch.
    pub fn scanned<'a>(&'a self, sketch: &'a Sketch, simd: Simd) -> Scanned<'a> {
        let driver = match &self.packing {
            Packing::Singles(norms) => Driver::Singles(Tiles::new(sketch, &self.leaves, norms)),
            Packing::Bytes(codes) => Driver::Bytes(codes),
        };
        Scanned {
            sketch,
            leaves: &self.leaves,
            driver,
            simd,
        }
    }
}

impl<'a> Source<'a> {
    /// These of its rows as queries to a cell.
    pub fn pair(self, scanned: &'a Scanned<'_>, rows: &[Row]) -> Pairing<'a> {
        match (&scanned.driver, self.coded) {
            (Driver::Bytes(codes), Some(coded)) => {
                Pairing::Bytes(codes, scanned.leaves, CodedQueries::of(coded, rows))
            }
            _ => scanned.pair_rows(rows, None),
        }
    }
}
