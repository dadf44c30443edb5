//! The choice of one row in each cell, and of the weights.

use super::cells::Cells;
use super::discrepancy::Discrepancy;
use crate::distance::kernels::{Kernel, Lanes};
use crate::rng::Rng;
use crate::{Context, Result, Stage};

pub(super) const SWEEPS: usize = 3;
/// The rows of a cell that are tried in a sweep.
const CANDIDATES: usize = 20;
/// How much of a row's own square counts against it. In full, it would favour easy rows.
const OWN_SHARE: f32 = 0.7;
/// How strongly a weight is pulled to its first value, and the most that it may be multiplied or
/// divided by.
const STIFFNESS: f32 = 0.5;
const WEIGHT_RANGE: f32 = 3.0;

pub(super) struct LocalSearch<'a, const N: usize> {
    pub cells: Cells,
    pub discrepancy: Discrepancy<N>,
    /// Each row's weight in the table.
    pub weights: &'a [f32],
    pub stage: &'a Stage<'a>,
    pub context: &'a Context,
    pub rng: &'a mut Rng,
}

impl<const N: usize> Kernel for LocalSearch<'_, N> {
    /// The rows chosen, with their weights.
    type Output = Result<Vec<(u32, f32)>>;

    /// The difference starts near 0, as if each cell gave a part of all its rows. So the first
    /// sweep already lets each cell make up for the errors of those before it.
    #[inline(always)]
    fn run<L: Lanes>(mut self, l: L) -> Self::Output {
        let mut members = Vec::with_capacity(self.cells.size());
        for &row in &self.cells.fixed {
            members.push((row, self.cells.if_chosen[row as usize]));
            self.discrepancy
                .add(l, row as usize, self.cells.if_chosen[row as usize]);
        }
        for (row, (&weight, &in_cell)) in self.weights.iter().zip(&self.cells.in_cell).enumerate() {
            if (weight - in_cell).abs() > 1e-4 * weight {
                self.discrepancy.add(l, row, in_cell - weight);
            }
        }
        let n_fixed = members.len();
        self.rng.shuffle(&mut self.cells.spans);
        for sweep in 0..SWEEPS {
            for cell in 0..self.cells.spans.len() {
                let holder = (sweep > 0).then(|| members[n_fixed + cell].0);
                let member = self.refill(l, cell, holder);
                if sweep == 0 {
                    members.push(member);
                }
                members[n_fixed + cell] = member;
                self.context.check()?;
            }
            self.stage.advance(1)?;
        }
        if self.cells.is_weighted {
            for _ in 0..SWEEPS {
                for (row, weight) in &mut members {
                    *weight = self.reweigh(l, *row as usize, *weight);
                }
            }
        }
        Ok(members)
    }
}

impl<const N: usize> LocalSearch<'_, N> {
    /// Takes out what stands for a cell, and puts in the best of some of its rows.
    #[inline(always)]
    fn refill<L: Lanes>(&mut self, l: L, cell: usize, holder: Option<u32>) -> (u32, f32) {
        let Self {
            cells, discrepancy, ..
        } = self;
        let rows = &mut cells.free[cells.spans[cell].clone()];
        if let Some(row) = holder {
            discrepancy.add(l, row as usize, -cells.if_chosen[row as usize]);
        } else {
            for &row in &*rows {
                discrepancy.add(l, row as usize, -cells.in_cell[row as usize]);
            }
        }
        let (mut least, mut best) = (f32::INFINITY, rows[0]);
        let holder = holder.filter(|_| rows.len() > CANDIDATES);
        for &row in holder.iter().chain(&*self.rng.sample(rows, CANDIDATES)) {
            let (weight, square) = (
                cells.if_chosen[row as usize],
                discrepancy.squares[row as usize],
            );
            let cost =
                weight * (2.0 * discrepancy.along(l, row as usize) + OWN_SHARE * weight * square);
            if cost < least {
                (least, best) = (cost, row);
            }
        }
        let weight = cells.if_chosen[best as usize];
        discrepancy.add(l, best as usize, weight);
        (best, weight)
    }

    /// The weight that makes the discrepancy least, near the member's first.
    #[inline(always)]
    fn reweigh<L: Lanes>(&mut self, l: L, row: usize, weight: f32) -> f32 {
        let first = self.cells.if_chosen[row];
        let slope = self.discrepancy.along(l, row) / self.discrepancy.squares[row].max(1e-20);
        let best = (weight - slope + STIFFNESS * first) / (1.0 + STIFFNESS);
        let best = best.max(first / WEIGHT_RANGE).min(first * WEIGHT_RANGE);
        self.discrepancy.add(l, row, best - weight);
        best
    }
}
