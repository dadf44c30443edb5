//! Leaves out of a job on two blocks the rows that are too far from the other block to matter.

use std::ops::RangeInclusive;

use super::bounds::{floor_in, point};
use super::job::Inputs;
use super::ledger::{ASKS, JobBlock, OFFERED};
use crate::data::Cells;
use crate::distance::ReducedDistance;
use crate::{Geometry, Metric, Table};

/// A grid has this many axes, of so many bins each.
const AXES: usize = 4;
const BINS: usize = 10;
/// With more columns in use, a query's reach covers most of a grid.
const MOST_COLUMNS: usize = 8;

/// With `mutual`, a pair also matters if it is within the limit of the row that is offered.
pub(super) fn prune(inputs: &Inputs<'_>, blocks: &mut [JobBlock], mutual: bool) {
    let (geometry, [one, other], [first, second]) = (&inputs.geometry, &inputs.blocks[..], blocks)
    else {
        return;
    };
    let reaching_roles = if mutual { ASKS | OFFERED } else { ASKS };
    let reaches = |own: &JobBlock, at: usize, floor| {
        own.info.roles[at] & reaching_roles != 0 && floor <= own.limits[at]
    };
    let survey = |table: &Table, own: &JobBlock, beyond: &Table| {
        let (floors, mut grid) = (
            floors(geometry, table, beyond),
            Grid::over(geometry, beyond, table),
        );
        for at in (0..floors.len()).filter(|&at| reaches(own, at, floors[at])) {
            grid.include(table.cells.row(at), own.limits[at]);
        }
        (floors, grid)
    };
    let surveys = [survey(one, first, other), survey(other, second, one)];
    for (side, (table, own)) in [(one, first), (other, second)].into_iter().enumerate() {
        let grid = &surveys[1 - side].1;
        for (at, &floor) in surveys[side].0.iter().enumerate() {
            let (reaches, is_reached) = (reaches(own, at, floor), grid.reaches(table, at, floor));
            own.info.roles[at] &= ASKS * u8::from(reaches || (mutual && is_reached))
                + OFFERED * u8::from(reaches || is_reached);
        }
    }
}

/// A floor under each row's distance to the box of another block.
fn floors(geometry: &Geometry, table: &Table, beyond: &Table) -> Vec<ReducedDistance> {
    // Few rows lie outside the box in a column where it covers nearly all of their range.
    let is_apart = |&at: &usize| {
        let [own, theirs] = [table, beyond].map(|each| each.extents[geometry.columns[at] as usize]);
        own.max.min(theirs.max) - own.min.max(theirs.min) <= 0.8 * own.range()
    };
    let apart: Vec<usize> = (0..geometry.columns.len()).filter(is_apart).collect();
    let floor = |row: usize| {
        let cells = table.cells.row(row);
        floor_in(
            geometry,
            apart.iter().copied(),
            |c| point(cells.get(c)),
            |c| beyond.extents[c],
        )
    };
    (0..table.n_rows()).map(floor).collect()
}

/// For each bin of a block's box, the largest limit of the other block's rows that reach into it.
/// One outlier with a large limit would otherwise keep every row in the job.
struct Grid {
    metric: Metric,
    axes: Vec<Axis>,
    limits: Vec<Option<ReducedDistance>>,
    largest: Option<ReducedDistance>,
}

struct Axis {
    column: usize,
    factor: f64,
    start: f64,
    per_unit: f64,
}

impl Axis {
    /// It never falls as `x` rises.
    fn bin(&self, x: f64) -> usize {
        (((x - self.start) * self.per_unit) as usize).min(BINS - 1)
    }

    /// The bins of all values that could be within a distance of `x`, rounding and underflow included.
    fn bins_within(&self, x: f64, distance: f64) -> RangeInclusive<usize> {
        let radius = (distance * (1.0 + 1e-9) + 1e-150) / self.factor;
        self.bin((x - radius).next_down())..=self.bin((x + radius).next_up())
    }
}

impl Grid {
    fn over(geometry: &Geometry, table: &Table, asking: &Table) -> Self {
        let axis = |at: usize| {
            let (column, factor) = (geometry.columns[at] as usize, geometry.factors[at]);
            let (extent, is_complete) =
                (table.extents[column], asking.extents[column].missing == 0);
            let per_unit = BINS as f64 / extent.range();
            (is_complete && extent.missing == 0 && !geometry.nominal[at] && per_unit.is_normal())
                .then_some(Axis {
                    column,
                    factor,
                    start: extent.min,
                    per_unit,
                })
        };
        let is_useful = geometry.metric != Metric::Cosine && geometry.columns.len() <= MOST_COLUMNS;
        let axes: Vec<Axis> = (0..geometry.columns.len())
            .filter(|_| is_useful)
            .filter_map(axis)
            .take(AXES)
            .collect();
        Self {
            metric: geometry.metric,
            limits: vec![None; BINS.pow(axes.len() as u32)],
            axes,
            largest: None,
        }
    }

    fn include(&mut self, cells: Cells<'_>, limit: ReducedDistance) {
        if limit == ReducedDistance::INFINITY {
            (self.axes, self.limits) = (Vec::new(), vec![Some(limit)]);
        }
        let bins = |at: usize| {
            (self.axes.get(at)).map_or(0..=0, |axis| {
                axis.bins_within(cells.get(axis.column), limit.distance(self.metric))
            })
        };
        let [first, second, third, fourth]: [_; AXES] = std::array::from_fn(bins);
        for d in fourth {
            for c in third.clone() {
                for b in second.clone() {
                    let line = &mut self.limits[((d * BINS + c) * BINS + b) * BINS..];
                    line[first.clone()]
                        .iter_mut()
                        .for_each(|most| *most = Some(limit).max(*most));
                }
            }
        }
        self.largest = Some(limit).max(self.largest);
    }

    /// Whether a row with this floor may be within the limit of a row that was included.
    fn reaches(&self, table: &Table, row: usize, floor: ReducedDistance) -> bool {
        let bin =
            |bin: usize, axis: &Axis| bin * BINS + axis.bin(table.cells.row(row).get(axis.column));
        Some(floor) <= self.largest
            && Some(floor) <= self.limits[self.axes.iter().rev().fold(0, bin)]
    }
}
