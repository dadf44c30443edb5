//! Tables and labels from the fuzzer's bytes.

use half::f16;
use isel_rs::rng::Rng;
use isel_rs::{Metric, Result, Table, Target};
use ndarray::Array2;

/// Values at the edges of f64, of the f32 estimates, and of the settings' ranges.
const ODD: [f64; 20] = [
    -0.0,
    f64::NAN,
    f64::INFINITY,
    f64::MAX,
    f64::MIN,
    f64::MIN_POSITIVE,
    5e-324,
    1e-160,
    1e-45,
    1e-20,
    1.0 - f64::EPSILON,
    1.0 + f64::EPSILON,
    -1.0,
    0.1,
    1e8,
    1e16,
    1e20,
    1e39,
    1e149,
    -1e149,
];

/// The fuzzer's input, followed by zeros for ever.
pub struct Bytes<'a>(std::slice::Iter<'a, u8>);

impl<'a> Bytes<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self(input.iter())
    }

    pub fn byte(&mut self) -> u8 {
        self.0.next().copied().unwrap_or(0)
    }

    pub fn below(&mut self, n: usize) -> usize {
        usize::from(self.byte()) % n
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// Mostly small, sometimes 0 or huge.
    pub fn count(&mut self) -> usize {
        match self.byte() {
            byte @ 0..200 => usize::from(byte % 5) + 1,
            byte @ 200..240 => usize::from(byte - 200),
            _ => self.pick(&[300, 1 << 31, 1 << 32, usize::MAX / 2 + 1, usize::MAX]),
        }
    }

    /// Mostly in [0, 1], sometimes odd, sometimes any bits at all.
    pub fn number(&mut self) -> f64 {
        match self.byte() {
            byte @ 0..200 => f64::from(byte % 9) / 8.0,
            200..250 => self.pick(&ODD),
            _ => f64::from_le_bytes(std::array::from_fn(|_| self.byte())),
        }
    }
}

pub struct Rows {
    pub table: Table,
    pub labels: Vec<u32>,
    pub cells: Array2<f64>,
    pub nominal: Vec<usize>,
}

/// Mostly tiny, but sometimes large enough for a tree or an approximate search, or wide enough to stay sparse.
pub fn shape(bytes: &mut Bytes) -> (usize, usize) {
    let n = match bytes.byte() {
        byte @ 0..250 => (usize::from(byte) + 8) % 40,
        _ => bytes.pick(&[64, 65, 130, 257, 600, 1100]),
    };
    (n, bytes.pick(&[2, 1, 2, 3, 3, 4, 5, 9, 17, 33, 70, 140]))
}

/// Seeded cells in one of several styles, some of which the bytes then overwrite.
pub fn rows(bytes: &mut Bytes, n: usize, width: usize, metric: Metric) -> Result<Rows> {
    let precomputed = metric == Metric::Precomputed;
    let width = if precomputed { n } else { width };
    let (storage, mut rng) = (bytes.below(12), Rng::new(bytes.byte().into()));
    let levels = bytes.pick(&[1 << 20, 1, 2, 3, 10]);
    let (zeros, missing) = (
        bytes.pick(&[0.0, 0.5, 0.95]),
        bytes.pick(&[0.0, 0.0, 0.0, 0.2]),
    );
    let (step, offset) = match bytes.below(4) {
        3 => (bytes.number(), bytes.number()),
        _ => (1.0, 0.0),
    };
    let mut cells = Array2::from_shape_simple_fn((n, width), || match rng.uniform() {
        draw if draw < missing => f64::NAN,
        draw if draw < zeros => 0.0,
        _ => offset + step * rng.below(levels) as f64,
    });
    let (n_classes, sorted) = (bytes.pick(&[2, 2, 3, 5, 40, 1000]), bytes.below(2) == 1);
    let mut labels: Vec<u32> = (0..n).map(|_| rng.below(n_classes) as u32).collect();
    if sorted {
        labels.sort_unstable();
        (cells.rows_mut().into_iter().zip(&labels))
            .for_each(|(mut row, &label)| row[0] += f64::from(label) * step * levels as f64);
    }
    let nominal: Vec<usize> = (0..bytes.pick(&[0, 0, 0, 1, 3]))
        .map(|_| bytes.below(width + 1))
        .collect();
    for _ in 0..bytes.below(24).min(cells.len()) {
        let (row, column) = (bytes.below(n), bytes.below(width));
        match bytes.below(8) {
            0 => labels[row] = bytes.pick(&[0, 1, 2, u32::MAX]),
            1 => cells.column_mut(column).fill(bytes.number()),
            2 => cells.row_mut(row).fill(bytes.number()),
            3 => (0..width).for_each(|a| cells[[row, a]] = cells[[column % n, a]]),
            _ => cells[[row, column]] = bytes.number(),
        }
    }
    if precomputed && storage != 1 {
        let mirrored = |(i, j): (usize, usize)| match i == j {
            true => 0.0,
            false => cells[[i.min(j), i.max(j)]],
        };
        cells = Array2::from_shape_fn((n, n), mirrored);
    }
    let table = match storage {
        0..5 => Table::dense(cells.view()),
        5..8 => sparse(bytes, &cells, storage == 7),
        8 => Table::dense(cells.mapv(|x| x as f32).view()),
        9 => Table::dense(cells.mapv(f16::from_f64).view()),
        10 => Table::dense(cells.mapv(|x| x as u8).view()),
        _ => Table::dense(cells.mapv(|x| x as i8).view()),
    };
    let vectors: Vec<_> = (0..bytes.pick(&[0, 0, 0, 0, 1, 2]))
        .map(|_| bytes.below(width + 1)..bytes.below(width + 2))
        .collect();
    let table = table?.with_nominal(&nominal)?.with_vectors(vectors)?;
    Ok(Rows {
        table,
        labels,
        cells,
        nominal,
    })
}

pub fn queries(bytes: &mut Bytes, width: usize) -> Result<Table> {
    let (n, _) = shape(bytes);
    Ok(rows(bytes, n, width, Metric::Euclidean)?.table)
}

/// A code for each row, among a few or many.
pub fn codes(bytes: &mut Bytes, n: usize) -> Vec<u32> {
    let (n_codes, mut rng) = (bytes.pick(&[2, 1, 4, 30]), Rng::new(bytes.byte().into()));
    (0..n).map(|_| rng.below(n_codes) as u32).collect()
}

/// The labels, some of them missing.
pub fn partial(bytes: &mut Bytes, labels: &[u32]) -> Vec<Option<u32>> {
    let codes = codes(bytes, labels.len());
    (labels.iter().zip(codes))
        .map(|(&label, code)| (code % 2 == 0).then_some(label))
        .collect()
}

/// Mostly the classes alone.
pub fn target(bytes: &mut Bytes, labels: &[u32]) -> Target {
    let n = labels.len();
    let numbers = |bytes: &mut Bytes| -> Vec<f64> {
        let (step, first) = (bytes.number(), bytes.number());
        let value = |code| {
            if code == 0 {
                first
            } else {
                step * f64::from(code)
            }
        };
        codes(bytes, n).into_iter().map(value).collect()
    };
    let flags = |bytes: &mut Bytes| -> Vec<bool> {
        codes(bytes, n).iter().map(|&code| code == 0).collect()
    };
    let mut target = match bytes.below(8) {
        0..6 => Target::of_classes(labels),
        6 => Target::of_values(numbers(bytes)),
        _ => Target::default(),
    };
    for _ in 0..bytes.pick(&[0, 0, 0, 0, 1, 2]) {
        target = match bytes.below(3) {
            0 => target.with_weights(numbers(bytes)),
            1 => target.with_keep(flags(bytes)),
            _ => target.with_inferred(flags(bytes)),
        };
    }
    target
}

fn sparse(bytes: &mut Bytes, cells: &Array2<f64>, damaged: bool) -> Result<Table> {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in cells.rows() {
        // -0.0 stays, as a stored zero.
        for (column, &value) in (0..).zip(row).filter(|(_, value)| value.to_bits() != 0) {
            columns.push(column);
            values.push(value);
        }
        starts.push(values.len());
    }
    if damaged && !columns.is_empty() {
        let (row, cell) = (bytes.below(starts.len()), bytes.below(columns.len()));
        match bytes.below(3) {
            0 => starts[row] = bytes.count(),
            1 => columns[cell] = bytes.count() as u32,
            _ => values.truncate(cell),
        }
    }
    Table::sparse(cells.ncols(), starts, columns, values)
}
