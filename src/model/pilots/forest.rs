//! Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), on binned columns.

#![allow(clippy::needless_range_loop)] // Indexed loops over outputs vectorise.

use std::ops::Range;

use rayon::prelude::*;

use super::design::Design;
use super::matrix::RowMatrix;
use super::response::MOST_OUTPUTS;
use crate::rng::Rng;
use crate::{Context, Result};

/// A node is a leaf if so many more trials than planned leave no split.
const SPARE_TRIALS: usize = 8;

/// How a forest is grown.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ForestParams<'a> {
    /// For each tree, the splits that are tried at a node.
    pub trials: &'a [usize],
    /// They are tried on so many of the node's rows, or on an eighth if that is more.
    pub trial_rows: usize,
    /// About the fewest rows in a leaf.
    pub least_rows: usize,
    /// Each tree is grown on so many random rows, or all.
    pub rows: usize,
}

/// Sends left the rows whose bin is from `low` to `low + span`.
#[derive(Clone, Copy, Debug, Default)]
struct Split {
    column: u16,
    low: u8,
    span: u8,
}

impl Split {
    #[inline(always)]
    fn takes(self, bin: u8) -> bool {
        bin.wrapping_sub(self.low) <= self.span
    }
}

#[derive(Clone, Debug)]
struct Node {
    /// Its rows' places in the tree's order.
    rows: Range<u32>,
    split: Split,
    /// The left child, which the right one follows; 0 for a leaf.
    left: u32,
}

#[derive(Debug)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    /// The rows, leaf after leaf, and then any that it was not grown on.
    pub order: Vec<u32>,
}

/// What the trees of a forest are grown from.
struct Grower<'a, const N: usize> {
    design: &'a Design,
    targets: Vec<[f32; N]>,
    params: ForestParams<'a>,
}

impl<const N: usize> Grower<'_, N> {
    #[inline(always)]
    fn grow(&self, trials: usize, mut rng: Rng) -> Tree {
        let n = self.design.len() as u32;
        let leaf = |rows| Node {
            rows,
            split: Split::default(),
            left: 0,
        };
        let mut nodes = vec![leaf(0..self.params.rows.min(n as usize) as u32)];
        let mut order: Vec<u32> = (0..n).collect();
        rng.shuffle(&mut order);
        let (mut open, mut right, mut centred) = (vec![0], vec![0; n as usize], Vec::new());
        while let Some(at) = open.pop() {
            let Range { start, end } = nodes[at].rows;
            let rows = &mut order[start as usize..end as usize];
            let Some(split) = self.best_split(rows, trials, &mut centred, &mut rng) else {
                continue;
            };
            // The order stays random on each side, so that the first rows are a sample.
            let (bins, mut n_left) = (&self.design.bins[usize::from(split.column)], 0);
            for place in 0..rows.len() {
                let row = rows[place];
                (rows[n_left], right[place - n_left]) = (row, row);
                n_left += usize::from(split.takes(bins[row as usize]));
            }
            let n_right = rows.len() - n_left;
            rows[n_left..].copy_from_slice(&right[..n_right]);
            let (left, middle) = (nodes.len(), start + n_left as u32);
            (nodes[at].split, nodes[at].left) = (split, left as u32);
            nodes.extend([leaf(start..middle), leaf(middle..end)]);
            open.extend([left + 1, left]);
        }
        Tree { nodes, order }
    }

    /// The best of some random splits, by squared error.
    #[inline(always)]
    fn best_split(
        &self,
        rows: &[u32],
        trials: usize,
        centred: &mut Vec<[f32; N]>,
        rng: &mut Rng,
    ) -> Option<Split> {
        let Design {
            bins, is_nominal, ..
        } = self.design;
        if rows.len() < 2 * self.params.least_rows || bins.is_empty() {
            return None;
        }
        let sample = &rows[..rows.len().min(self.params.trial_rows.max(rows.len() / 8))];
        let n = sample.len();
        let least = (self.params.least_rows * n).div_ceil(rows.len());
        let mut mean = [0.0; N];
        for &row in sample {
            (0..N).for_each(|at| mean[at] += self.targets[row as usize][at]);
        }
        mean = mean.map(|sum| sum / n as f32);
        centred.clear();
        centred.extend(
            (sample.iter())
                .map(|&row| std::array::from_fn(|at| self.targets[row as usize][at] - mean[at])),
        );
        let mut best: Option<(f32, Split)> = None;
        for trial in 0..trials + SPARE_TRIALS {
            if trial >= trials && best.is_some() {
                break;
            }
            let column = rng.below(bins.len());
            let bins = &bins[column][..];
            let bin = bins[sample[rng.below(n)] as usize];
            let (low, span) = match rng.below(3) {
                0 if is_nominal[column] => (bin, 0),
                1 => (bin, u8::MAX - bin),
                _ => (0, bin),
            };
            let split = Split {
                column: column as u16,
                low,
                span,
            };
            let (mut sum, mut count) = ([0.0f32; N], 0);
            for (&row, target) in sample.iter().zip(centred.iter()) {
                let is_left = split.takes(bins[row as usize]);
                let mask = u32::from(is_left).wrapping_neg();
                (0..N).for_each(|at| sum[at] += f32::from_bits(target[at].to_bits() & mask));
                count += usize::from(is_left);
            }
            if count.min(n - count) >= least {
                // Where the target is constant, the most even split wins.
                let evenness = (count * (n - count)) as f32;
                let gain = sum.iter().map(|x| x * x).sum::<f32>() / evenness + 1e-18 * evenness;
                if best.is_none_or(|(most, _)| gain > most) {
                    best = Some((gain, split));
                }
            }
        }
        best.map(|(_, split)| split)
    }
}

impl Tree {
    fn rows(&self, node: &Node) -> &[u32] {
        &self.order[node.rows.start as usize..node.rows.end as usize]
    }

    /// The rows of each of the largest nodes that are leaves or hold at most `most` rows.
    pub fn cut(&self, most: usize) -> impl Iterator<Item = &[u32]> {
        let mut open = vec![0];
        std::iter::from_fn(move || {
            loop {
                let node = &self.nodes[open.pop()? as usize];
                if node.left == 0 || node.rows.len() <= most {
                    return Some(self.rows(node));
                }
                open.extend([node.left + 1, node.left]);
            }
        })
    }

    /// For each node that holds two or more of these ascending positions in the order, which of
    /// them it holds. Each node comes after those inside it.
    pub fn nodes_over(&self, positions: &[u32]) -> Vec<Range<usize>> {
        let (mut open, mut found) = (vec![0], Vec::new());
        while let Some(at) = open.pop() {
            let Node { rows, left, .. } = &self.nodes[at as usize];
            let [start, end] =
                [rows.start, rows.end].map(|end| positions.partition_point(|&at| at < end));
            if end - start > 1 {
                found.push(start..end);
                open.extend([*left, left + 1].iter().filter(|_| *left > 0));
            }
        }
        found.reverse();
        found
    }

    /// The rows of each node that is a leaf, and none for the others.
    pub fn leaves(&self) -> impl Iterator<Item = &[u32]> {
        (self.nodes.iter()).map(|node| if node.left == 0 { self.rows(node) } else { &[] })
    }

    /// The node that a row of any design ends in.
    pub fn leaf_of(&self, design: &Design, row: usize) -> usize {
        let mut at = 0;
        while let Node {
            split,
            left: left @ 1..,
            ..
        } = self.nodes[at]
        {
            let bin = design.bins[usize::from(split.column)][row];
            at = left as usize + usize::from(!split.takes(bin));
        }
        at
    }
}

#[derive(Debug)]
pub(crate) struct Forest {
    pub trees: Vec<Tree>,
}

impl Forest {
    pub fn grow(
        design: &Design,
        targets: &RowMatrix,
        params: ForestParams<'_>,
        rng: &mut Rng,
        context: &Context,
    ) -> Result<Self> {
        let grow = match targets.width() {
            0 | 1 => Self::grow_with::<1>,
            2..=4 => Self::grow_with::<4>,
            _ => Self::grow_with::<MOST_OUTPUTS>,
        };
        grow(design, targets, params, rng, context)
    }

    fn grow_with<const N: usize>(
        design: &Design,
        targets: &RowMatrix,
        params: ForestParams<'_>,
        rng: &mut Rng,
        context: &Context,
    ) -> Result<Self> {
        let target = |row| std::array::from_fn(|at| targets.lines(row)[0].0[at]);
        let targets = (0..design.len()).map(target).collect();
        let grower = Grower::<N> {
            design,
            targets,
            params,
        };
        let plans: Vec<_> = (params.trials.iter())
            .map(|&trials| (trials, Rng::new(rng.next_u64())))
            .collect();
        let trees = plans.into_par_iter().with_max_len(1).map(|(trials, rng)| {
            context.check()?;
            Ok(context.simd().vectorize(
                #[inline(always)]
                || grower.grow(trials, rng),
            ))
        });
        Ok(Self {
            trees: trees.collect::<Result<_>>()?,
        })
    }

    /// For each row that it was grown on, the mean target of the other rows in its leaves.
    pub fn leave_one_out(&self, targets: &RowMatrix, weights: &[f32]) -> RowMatrix {
        let width = targets.width();
        let mut sums = vec![0.0; weights.len() * width];
        let flat = targets.unpadded();
        let mut counts = vec![0.0f32; weights.len()];
        for rows in self.trees.iter().flat_map(|tree| tree.cut(0)) {
            let (sum, total) = weighted_sum(&flat, width, weights, rows);
            for row in rows.iter().map(|&row| row as usize) {
                let others = total - weights[row];
                if others > 1e-4 * total {
                    let share = 1.0 / others;
                    for at in 0..width {
                        sums[row * width + at] +=
                            (sum[at] - weights[row] * flat[row * width + at]) * share;
                    }
                    counts[row] += 1.0;
                }
            }
        }
        RowMatrix::from_rows(weights.len(), width, |row, out| {
            (0..width).for_each(|at| out[at] = sums[row * width + at] / counts[row].max(1.0));
        })
    }

    /// Predictions for other rows. `targets` and `weights` are those of the rows that it was grown on.
    pub fn predict(&self, targets: &RowMatrix, weights: &[f32], design: &Design) -> RowMatrix {
        let width = targets.width();
        let flat = targets.unpadded();
        // Leaves are pooled before they are divided, since a ratio of few uneven weights is biased.
        let mut sums = RowMatrix::zeros(design.len(), width + 1);
        for tree in &self.trees {
            let means = RowMatrix::from_rows(tree.nodes.len(), width + 1, |at, out| {
                let node = &tree.nodes[at];
                if node.left == 0 {
                    let (sum, total) = weighted_sum(&flat, width, weights, tree.rows(node));
                    out[..width].copy_from_slice(&sum[..width]);
                    out[width] = total;
                    out.iter_mut().for_each(|x| *x /= node.rows.len() as f32);
                }
            });
            sums.update(|row, out| {
                (out.iter_mut().zip(means.row(tree.leaf_of(design, row))))
                    .for_each(|(out, x)| *out += x);
            });
        }
        RowMatrix::from_rows(design.len(), width, |row, out| {
            let sums = sums.row(row);
            (out.iter_mut().zip(sums)).for_each(|(out, sum)| *out = sum / sums[width]);
        })
    }
}

/// The weighted sum of some rows' targets, and the sum of their weights.
fn weighted_sum(
    targets: &[f32],
    width: usize,
    weights: &[f32],
    rows: &[u32],
) -> ([f32; MOST_OUTPUTS], f32) {
    let (mut sum, mut total) = ([0.0; MOST_OUTPUTS], 0.0);
    for row in rows.iter().map(|&row| row as usize) {
        (sum.iter_mut().zip(&targets[row * width..][..width]))
            .for_each(|(sum, y)| *sum += weights[row] * y);
        total += weights[row];
    }
    (sum, total)
}
