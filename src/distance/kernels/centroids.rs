//! Centroids in seven bits, and the squared distances from rows to all of them.
//!
//! The products are exact integers, so every instruction set finds the same nearest centroids.

use super::lanes::{Kernel, LANES, Lanes, Line, first_lanes, lanes_of};
use super::tiles::HEIGHT;
use super::{CodedQueries, CodedRows, Codes, Leaves, Quantizer};
use crate::data::Row;
use crate::{Context, Result, Simd};

/// Rows that meet the centroids together. Their distances stay in the second-level cache.
const ROWS_AT_ONCE: usize = 4 * HEIGHT;

#[derive(Debug)]
pub(crate) struct Centroids(Codes);

/// One row's squared distance to each centroid.
#[derive(Clone, Copy)]
pub(crate) struct Squares<'a> {
    lines: &'a [Line],
    /// The nearest centroid, and the first of several.
    pub nearest: u32,
    simd: Simd,
}

impl CodedRows {
    /// As [`Self::new`], in the codes of [`Centroids`].
    pub fn portable<C: AsRef<[f32]>>(
        shape: (usize, usize),
        coordinates: impl Fn(Row) -> C + Send + Sync,
        context: &Context,
    ) -> Result<Self> {
        Self::new(
            Quantizer::portable(context.simd()),
            shape,
            coordinates,
            context,
        )
    }
}

impl Centroids {
    /// There is at least one.
    pub fn new(centroids: &[Vec<f32>], context: &Context) -> Result<Self> {
        let shape = (centroids.len(), centroids[0].len());
        let coded = CodedRows::portable(shape, |at| &centroids[at as usize], context)?;
        let all: Vec<Row> = (0..centroids.len() as Row).collect();
        Ok(Self(Codes::of_coded(&coded, &Leaves::naming(&all, &[]))))
    }

    /// Visits the position of each of `rows` with its distances.
    pub fn measure<C: AsRef<[f32]>>(
        &self,
        rows: &[Row],
        coordinates: impl Fn(Row) -> C,
        simd: Simd,
        visit: impl FnMut(usize, Squares<'_>),
    ) {
        let pack = |rows: &[Row]| self.0.pack(rows.iter().map(|&row| coordinates(row)), simd);
        self.measure_packed(rows, pack, simd, visit);
    }

    /// The same for rows in [portable](CodedRows::portable) codes.
    pub fn measure_coded(
        &self,
        rows: &[Row],
        coded: &CodedRows,
        simd: Simd,
        visit: impl FnMut(usize, Squares<'_>),
    ) {
        self.measure_packed(rows, |rows| CodedQueries::of(coded, rows), simd, visit);
    }

    fn measure_packed<'c>(
        &self,
        rows: &[Row],
        pack: impl Fn(&[Row]) -> CodedQueries<'c>,
        simd: Simd,
        mut visit: impl FnMut(usize, Squares<'_>),
    ) {
        let mut all = Vec::new();
        for (batch, rows) in rows.chunks(ROWS_AT_ONCE).enumerate() {
            simd.run(Store(&self.0, &pack(rows), &mut all));
            for (at, lines) in all
                .chunks_exact(self.0.n_lines())
                .take(rows.len())
                .enumerate()
            {
                let nearest = simd.run(Nearest(lines));
                let squares = Squares {
                    lines,
                    nearest,
                    simd,
                };
                visit(batch * ROWS_AT_ONCE + at, squares);
            }
        }
    }
}

impl<'a> Squares<'a> {
    /// The distance to each centroid, and then some infinite ones.
    pub fn all(self) -> &'a [f32] {
        bytemuck::cast_slice(self.lines)
    }

    /// By how much the distance to a centroid exceeds that to the nearest, times `factor`.
    pub fn excess(self, centroid: u32, factor: f32) -> f32 {
        (self.all()[centroid as usize] - self.all()[self.nearest as usize]) * factor
    }

    /// Appends the centroids but the nearest whose [`Self::excess`] is at most `most`.
    pub fn others_within(self, factor: f32, most: f32, found: &mut Vec<u32>) {
        self.simd.run(Within(self, [factor, most], found));
    }
}

struct Store<'a>(&'a Codes, &'a CodedQueries<'a>, &'a mut Vec<Line>);

impl Kernel for Store<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        self.0.store(l, self.1, self.2);
    }
}

struct Nearest<'a>(&'a [Line]);

impl Kernel for Nearest<'_> {
    type Output = u32;

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) -> u32 {
        let mut least = l.splat(f32::INFINITY);
        for &[a, b, c, d] in self.0.as_chunks().0 {
            least = l.min(least, l.min(l.min(a, b), l.min(c, d)));
        }
        let least = l.splat(least.0[l.least(least, first_lanes(LANES))]);
        for (at, &line) in self.0.iter().enumerate() {
            let mask = l.at_most(line, least);
            if mask != 0 {
                return (at * LANES) as u32 + mask.trailing_zeros();
            }
        }
        0
    }
}

struct Within<'a>(Squares<'a>, [f32; 2], &'a mut Vec<u32>);

impl Kernel for Within<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let Self(squares, [factor, most], found) = self;
        let least = l.splat(squares.all()[squares.nearest as usize]);
        for (at, &line) in squares.lines.iter().enumerate() {
            let mask = l.at_most(l.mul(l.sub(line, least), l.splat(factor)), l.splat(most));
            for centroid in lanes_of(mask).map(|lane| (at * LANES + lane) as u32) {
                found.extend((centroid != squares.nearest).then_some(centroid));
            }
        }
    }
}
