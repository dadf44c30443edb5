//! The columns that the pilots read. A very wide table gives its most telling ones, and sums of the rest.

use super::response::{MOST_OUTPUTS, Response};
use crate::Metric;
use crate::data::Row;
use crate::distance::Points;
use crate::rng::mix;

const MOST_COLUMNS: usize = 512;
/// How many of those are sums of other columns, in a wider table.
const SUMS: usize = 128;

#[derive(Debug)]
pub(super) struct Columns {
    /// For each of the table's columns, its place and what it is multiplied by.
    places: Vec<(u32, f32)>,
    pub is_nominal: Vec<bool>,
    /// The places from this one on are sums.
    first_sum: usize,
}

impl Columns {
    /// `response` is that of `rows`.
    pub fn new(points: &Points, rows: &[Row], response: &Response) -> Self {
        let width = points.width();
        if width <= MOST_COLUMNS {
            return Self {
                places: (0..width as u32).map(|place| (place, 1.0)).collect(),
                is_nominal: (0..width).map(|column| points.is_nominal(column)).collect(),
                first_sum: width,
            };
        }
        let (relevance, sizes) = relevance(points, rows, response);
        let mut ranked: Vec<usize> = (0..width).collect();
        let key = |&column: &usize| (points.is_nominal(column), relevance[column].to_bits());
        ranked.sort_by_key(|column| std::cmp::Reverse(key(column)));
        let first_sum = MOST_COLUMNS - SUMS;
        let mut is_nominal = vec![false; MOST_COLUMNS];
        let mut places = vec![(0, 0.0); width];
        for (rank, &column) in ranked.iter().enumerate() {
            let hash = mix(column as u64);
            places[column] = if rank < first_sum {
                is_nominal[rank] = points.is_nominal(column);
                (rank as u32, 1.0)
            } else {
                // Dividing by the largest cell, not the deviation, keeps a rarely set column from
                // being magnified.
                let is_summed = sizes[column] > 1e-30 && !points.is_nominal(column);
                let factor = if is_summed { 1.0 / sizes[column] } else { 0.0 };
                let sign = if hash >> 63 == 0 { 1.0 } else { -1.0 };
                ((first_sum + rank % SUMS) as u32, (sign * factor) as f32)
            };
        }
        Self {
            places,
            is_nominal,
            first_sum,
        }
    }

    pub fn len(&self) -> usize {
        self.is_nominal.len()
    }

    pub fn read(&self, points: &Points, row: Row, out: &mut [f64]) {
        let length = if points.metric() == Metric::Cosine {
            points.length(row)
        } else {
            1.0
        };
        let shrink = if length > 0.0 { 1.0 / length } else { 1.0 };
        out.fill(0.0);
        points.row(row).for_each(|column, x| {
            let (place, factor) = self.places[column];
            if (place as usize) < self.first_sum || !x.is_nan() {
                out[place as usize] += x * shrink * f64::from(factor);
            }
        });
    }
}

/// For each column, how strongly it goes with the target, and its largest magnitude.
fn relevance(points: &Points, rows: &[Row], response: &Response) -> (Vec<f64>, Vec<f64>) {
    let (width, n) = (points.width(), rows.len() as f64);
    let (mut sizes, mut squares, mut sums) = (vec![0.0; width], vec![0.0; width], vec![0.0; width]);
    for &row in rows {
        points
            .row(row)
            .for_each(|column, x| sizes[column] = x.abs().max(sizes[column]));
    }
    let visit = |row: Row, add: &mut dyn FnMut(usize, f64)| {
        points.row(row).for_each(|column, x| {
            if x != 0.0 && !x.is_nan() {
                add(column, x / sizes[column]);
            }
        });
    };
    for &row in rows {
        visit(row, &mut |column, x| {
            squares[column] += x * x;
            sums[column] += x;
        });
    }
    let variance = |column: usize| (squares[column] - sums[column] * sums[column] / n).max(0.0);
    // Without a target, the columns that vary most within their range come first.
    let mut relevance: Vec<f64> = (0..width).map(|column| 1e-9 * variance(column)).collect();
    let targets = response.matrix(rows.len(), MOST_OUTPUTS);
    for output in 0..targets.width() {
        let y = |at: usize| f64::from(targets.row(at)[output]);
        let mean = (0..rows.len()).map(y).sum::<f64>() / n;
        let mut products: Vec<f64> = sums.iter().map(|sum| -mean * sum).collect();
        for (at, &row) in rows.iter().enumerate().filter(|&(at, _)| y(at) != 0.0) {
            visit(row, &mut |column, x| products[column] += x * y(at));
        }
        for (column, product) in products.iter().enumerate() {
            relevance[column] += product * product / (variance(column) + 1.0);
        }
    }
    (relevance, sizes)
}
