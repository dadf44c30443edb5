//! Splits rows by space, again and again, until each part fills one leaf.

use std::borrow::Cow;

use bytemuck::cast;
use rayon::prelude::*;

use super::ranks::{append, line_at, nth};
use crate::Context;
use crate::distance::kernels::{
    Form, Kernel, LANES, Lanes, Line, MISSING, Sketch, first_lanes, prefetch_rows,
};

/// Parts above this size are split on several threads.
const PARALLEL_FROM: usize = 4096;
/// As many coordinates as stay in the second-level cache.
const CACHED_CELLS: usize = 1 << 17;
/// Pairs of rows looked at to choose an axis.
const SAMPLE: usize = 24;

/// A run of rows that becomes one leaf.
#[derive(Clone, Copy, Debug)]
pub(in crate::neighbors) struct Part {
    pub len: u8,
    /// The depth of the split that parts it from the run before.
    pub depth: u16,
}

/// Some rows' numbers, and two arrays as long to work in.
struct Run<'a> {
    rows: &'a mut [u32],
    keys: &'a mut [u32],
    spare: &'a mut [u32],
}

impl Run<'_> {
    fn split_at(&mut self, cut: usize) -> (Run<'_>, Run<'_>) {
        let [rows, keys, spare] =
            [&mut self.rows, &mut self.keys, &mut self.spare].map(|cells| cells.split_at_mut(cut));
        (
            Run {
                rows: rows.0,
                keys: keys.0,
                spare: spare.0,
            },
            Run {
                rows: rows.1,
                keys: keys.1,
                spare: spare.1,
            },
        )
    }
}

#[derive(Clone, Copy)]
pub(in crate::neighbors) struct Splitter<'a> {
    sketch: &'a Sketch,
    /// Those of the numbers in a run. Without them, the sketch works them out.
    coordinates: Option<&'a [f32]>,
    context: &'a Context,
}

impl<'a> Splitter<'a> {
    pub fn new(sketch: &'a Sketch, context: &'a Context) -> Self {
        Self {
            sketch,
            coordinates: sketch.coordinates(),
            context,
        }
    }

    /// The rows in their new order, and the runs into which that order falls.
    pub fn partition(self, rows: &[u32]) -> (Vec<u32>, Vec<Part>) {
        let (mut rows, n) = (rows.to_vec(), rows.len());
        let mut parts = Vec::with_capacity(n / LANES + 1);
        let run = Run {
            rows: &mut rows,
            keys: &mut vec![0; n],
            spare: &mut vec![0; n],
        };
        self.split(run, (0, 0), &mut parts, &mut Vec::new());
        (rows, parts)
    }

    fn width(self) -> usize {
        self.sketch.width()
    }

    fn split(
        self,
        mut run: Run<'_>,
        (depth, depth_before): (u16, u16),
        parts: &mut Vec<Part>,
        spreads: &mut Vec<Line>,
    ) {
        let (len, width) = (run.rows.len(), self.width());
        if len <= LANES {
            return parts.push(Part {
                len: len as u8,
                depth: depth_before,
            });
        }
        if self.is_scattered(len) {
            let mut coordinates = Vec::with_capacity(len * width);
            for rows in run.rows.chunks(64) {
                self.coordinates
                    .inspect(|all| prefetch_rows(all, width, rows));
                (rows.iter()).for_each(|&row| coordinates.extend_from_slice(&self.row(row)));
            }
            let names = run.rows.to_vec();
            (run.rows.iter_mut().zip(0..)).for_each(|(row, at)| *row = at);
            let splitter = Splitter {
                coordinates: Some(&coordinates),
                ..self
            };
            splitter.split(run.split_at(len).0, (depth, depth_before), parts, spreads);
            return (run.rows.iter_mut()).for_each(|row| *row = names[*row as usize]);
        }
        let cut = (self.context.simd()).run(Cut {
            splitter: self,
            run: run.split_at(len).0,
            spreads,
        });
        let ((left, right), deeper) = (run.split_at(cut), depth + 1);
        if len < PARALLEL_FROM {
            self.split(left, (deeper, depth_before), parts, spreads);
            self.split(right, (deeper, deeper), parts, spreads);
        } else {
            let mut later = Vec::new();
            rayon::join(
                || self.split(left, (deeper, depth_before), parts, spreads),
                || self.split(right, (deeper, deeper), &mut later, &mut Vec::new()),
            );
            parts.append(&mut later);
        }
    }

    /// Whether a part's coordinates are worth copying together, to spare its splits the cache misses.
    fn is_scattered(self, len: usize) -> bool {
        let cells = len * self.width();
        let Some(all) = self.coordinates.map(<[f32]>::len) else {
            return cells <= CACHED_CELLS;
        };
        let cheap = self.width() <= LANES || cells <= CACHED_CELLS;
        len > 4 * LANES && all > 2 * CACHED_CELLS && 6 * cells <= all && cheap
    }

    #[inline(always)]
    fn row(&self, row: u32) -> Cow<'a, [f32]> {
        match self.coordinates {
            Some(all) => all[row as usize * self.width()..][..self.width()].into(),
            None => self.sketch.row(row),
        }
    }

    /// A row's coordinates, and then any others that are stored, so that whole lines can be read.
    #[inline(always)]
    fn row_and_beyond(&self, row: u32) -> Cow<'a, [f32]> {
        (self.coordinates).map_or_else(
            || self.sketch.row(row),
            |all| all[row as usize * self.width()..].into(),
        )
    }

    /// Writes each row's coordinate on an axis.
    fn read_axis(self, axis: usize, rows: &[u32], keys: &mut [u32]) {
        let width = self.width();
        let read =
            |(keys, rows): (&mut [u32], &[u32])| {
                let pairs = keys.iter_mut().zip(rows);
                match self.coordinates {
                    Some(all) => pairs
                        .for_each(|(key, &row)| *key = all[row as usize * width + axis].to_bits()),
                    None => pairs
                        .for_each(|(key, &row)| *key = self.sketch.coordinate(row, axis).to_bits()),
                }
            };
        if rows.len() < 16 * PARALLEL_FROM {
            read((keys, rows));
        } else {
            (keys
                .par_chunks_mut(PARALLEL_FROM)
                .zip(rows.par_chunks(PARALLEL_FROM)))
            .for_each(read);
        }
    }

    /// The axis that adds most to the estimates between some pairs of these rows.
    #[inline(always)]
    fn widest_axis<L: Lanes>(self, l: L, rows: &[u32], spreads: &mut Vec<Line>) -> usize {
        let (width, estimator, half) = (self.width(), self.sketch.estimator(), rows.len() / 2);
        spreads.clear();
        // The sums, negated so that the least is the widest; and then the caps.
        spreads.resize(width.div_ceil(LANES), l.splat(0.0));
        let line =
            |cells: &[f32], first| cast::<_, Line>(line_at(bytemuck::cast_slice(cells), first).0);
        spreads.extend(
            (0..width)
                .step_by(LANES)
                .map(|first| line(estimator.caps, first)),
        );
        let (spreads, caps) = spreads.split_at_mut(width.div_ceil(LANES));
        let pairs = if rows.len() > PARALLEL_FROM {
            8 * SAMPLE
        } else {
            SAMPLE.min(half)
        };
        for at in (0..pairs).map(|pair| pair * (half / pairs)) {
            let (one, other) = (
                self.row_and_beyond(rows[at]),
                self.row_and_beyond(rows[at + half]),
            );
            for (part, (spread, &caps)) in spreads.iter_mut().zip(&*caps).enumerate() {
                let t = l.abs(l.sub(line(&one, part * LANES), line(&other, part * LANES)));
                // A difference from a missing value is folded back to 0.
                let t = l.min(t, l.max(l.splat(0.0), l.sub(l.splat(MISSING / 2.0), t)));
                let term = if estimator.form == Form::CappedSizes {
                    t
                } else {
                    l.mul(t, t)
                };
                *spread = l.sub(*spread, l.min(term, caps));
            }
        }
        let mut widest = (f32::INFINITY, 0);
        for (first, &negated) in (0..).step_by(LANES).zip(&*spreads) {
            let lane = l.least(negated, first_lanes(width - first));
            if negated.0[lane] < widest.0 {
                widest = (negated.0[lane], first + lane);
            }
        }
        widest.1
    }
}

/// Moves the rows that are low on some axis to the front, and returns their number.
struct Cut<'a> {
    splitter: Splitter<'a>,
    run: Run<'a>,
    spreads: &'a mut Vec<Line>,
}

impl Kernel for Cut<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) -> usize {
        let (splitter, Run { rows, keys, spare }) = (self.splitter, self.run);
        // Cutting at a multiple of 16, 256, … leaves the leaves and nodes full.
        let len = rows.len();
        let unit = LANES.pow((len - 1).ilog(LANES));
        let middle = ((len + unit) / (2 * unit)).max(1) * unit;
        if splitter.context.check().is_err() {
            return middle;
        }
        splitter.read_axis(splitter.widest_axis(l, rows, self.spreads), rows, keys);
        spare.copy_from_slice(keys);
        let value = l.splat(nth(l, spare, middle));

        // No array is written beyond the line that has just been read from it.
        let (mut below, mut equal, mut above) = (0, 0, 0);
        for first in (0..len).step_by(LANES) {
            let ((names, live), line) = (line_at(rows, first), cast(line_at(keys, first).0));
            let (at_most, at_least) = (l.at_most(line, value), l.at_most(value, line));
            below += append(l, names, live & !at_least, &mut rows[below..]);
            equal += append(l, names, live & at_most & at_least, &mut keys[equal..]);
            above += append(l, names, live & !at_most, &mut spare[above..]);
        }
        rows[below..][..equal].copy_from_slice(&keys[..equal]);
        rows[below + equal..].copy_from_slice(&spare[..above]);
        // Wide rows are mostly scanned, and a scan pays for every empty lane.
        let smallest_uneven_cut = if splitter.width() > 24 {
            16 * LANES
        } else {
            2 * LANES
        };
        if len > smallest_uneven_cut {
            beside_ties(len, middle, (below, below + equal))
        } else {
            middle
        }
    }
}

/// Moves a cut that falls inside a long run of equal values to one end of the run, since boxes that
/// share a value cannot be told apart along its axis.
fn beside_ties(len: usize, middle: usize, (start, end): (usize, usize)) -> usize {
    let cut = if start.min(len - start) >= end.min(len - end) {
        start
    } else {
        end
    };
    let is_worth_it = end - start >= len / 8 && cut.min(len - cut) >= (len / 16).max(LANES / 2);
    if start < middle && is_worth_it {
        cut
    } else {
        middle
    }
}
