//! Runs of near rows, each of which gives one row to the subset.

use std::ops::Range;

use crate::model::pilots::Tree;
use crate::select::shared::values_at;

/// A fixed row's weight grows at most so many times as much as a typical member's.
const MOST_GAIN: f64 = 30.0;

pub(super) struct Cells {
    /// Each row's weight if it is chosen. In an unweighted subset it is 1.
    pub if_chosen: Vec<f32>,
    /// The part of each row's weight that its cell's member stands for. Fixed rows have the rest.
    pub in_cell: Vec<f32>,
    pub fixed: Vec<u32>,
    /// The other rows, cell after cell.
    pub free: Vec<u32>,
    pub spans: Vec<Range<usize>>,
    pub is_weighted: bool,
}

impl Cells {
    /// `weights` add up to the size of the subset, as `shares` do.
    pub fn new(weights: &[f32], shares: &[f64], is_weighted: bool) -> Self {
        let if_chosen = |(&u, &p): (&f32, &f64)| {
            if is_weighted {
                (f64::from(u) / p.max(1e-300)) as f32
            } else {
                1.0
            }
        };
        Self {
            if_chosen: weights.iter().zip(shares).map(if_chosen).collect(),
            in_cell: vec![0.0; weights.len()],
            fixed: Vec::new(),
            free: Vec::new(),
            spans: Vec::new(),
            is_weighted,
        }
    }

    /// The number of rows in the subset.
    pub fn size(&self) -> usize {
        self.fixed.len() + self.spans.len()
    }

    /// Gives a class `count` places. Its rows are at these ascending `positions` in the tree's order.
    pub fn add_class(
        &mut self,
        (tree, positions): (&Tree, &[u32]),
        count: usize,
        shares: &[f64],
        is_fixed: &[bool],
    ) {
        let rows = &values_at(&tree.order, positions);
        let (mut open, mut is_fixed) = (values_at(shares, rows), values_at(is_fixed, rows));
        // A row whose share is a whole place is fixed too, while the fixed rows leave a place.
        let mut n_cells = count - is_fixed.iter().filter(|&&is| is).count();
        for (is_fixed, &share) in is_fixed.iter_mut().zip(&open) {
            if share >= 1.0 && !*is_fixed && n_cells > 0 {
                (*is_fixed, n_cells) = (true, n_cells - 1);
            }
        }
        let mut claims: Vec<f64> = is_fixed.iter().map(|&is| f64::from(is)).collect();
        if self.is_weighted {
            // A row that hardly counts itself must not stand for others.
            let most = MOST_GAIN * rows.len() as f64 / count as f64;
            (claims.iter_mut().zip(&open))
                .for_each(|(claim, share)| *claim = claim.min(most * share));
        }
        if n_cells < count {
            settle(
                &mut open,
                &mut claims,
                &tree.nodes_over(positions),
                self.is_weighted,
            );
        }
        let (first, mut free_shares) = (self.free.len(), Vec::new());
        for (at, (&row, share)) in rows.iter().zip(open).enumerate() {
            if is_fixed[at] {
                self.fixed.push(row);
                self.if_chosen[row as usize] *= claims[at].max(shares[row as usize]) as f32;
            } else if n_cells > 0 {
                self.free.push(row);
                free_shares.push(share);
                self.in_cell[row as usize] = self.if_chosen[row as usize] * share as f32;
            }
        }
        for span in cut(&free_shares, n_cells) {
            let places = free_shares[span.clone()].iter().sum::<f64>().max(0.25) as f32;
            let span = first + span.start..first + span.end;
            if self.is_weighted {
                (self.free[span.clone()].iter())
                    .for_each(|&row| self.if_chosen[row as usize] *= places);
            }
            self.spans.push(span);
        }
    }
}

/// Each row's share of a place: in proportion to `sizes`, at most 1, and `count` in all.
pub(super) fn shares(sizes: &[f64], count: usize) -> Vec<f64> {
    let sizes = sizes.iter().map(|size| size.max(1e-200));
    let mut sorted: Vec<f64> = sizes.clone().collect();
    if count >= sorted.len() {
        return vec![1.0; sorted.len()];
    }
    sorted.sort_unstable_by(f64::total_cmp);
    // From the smallest up, until the rows that are left would each fill a place.
    let n_open = sorted.len() - count;
    let mut sum: f64 = sorted[..n_open].iter().sum();
    let mut factor = 0.0;
    for (places, &size) in (1..).zip(&sorted[n_open..]) {
        sum += size;
        if f64::from(places) * size > sum {
            break;
        }
        factor = f64::from(places) / sum;
    }
    sizes.map(|size| (size * factor).min(1.0)).collect()
}

/// Takes from the free rows the shares that the fixed ones claim beyond their own, from the smallest
/// of the `nodes` that has some. Each node comes after those inside it.
///
/// With `may_yield`, fixed rows that crowd a node more than by chance lower their claims instead.
fn settle(shares: &mut [f64], claims: &mut [f64], nodes: &[Range<usize>], may_yield: bool) {
    let mut debts = vec![0.0; shares.len()];
    for at in (0..shares.len()).filter(|&at| claims[at] > 0.0) {
        debts[at] = (claims[at] - std::mem::take(&mut shares[at])).max(0.0);
    }
    for node in nodes {
        let (shares, claims, debts) = (
            &mut shares[node.clone()],
            &mut claims[node.clone()],
            &mut debts[node.clone()],
        );
        let [open, claimed, debt] =
            [&*shares, claims, debts].map(|values| values.iter().sum::<f64>());
        if debt > 0.0 {
            shares
                .iter_mut()
                .for_each(|share| *share *= (1.0 - debt / open).max(0.0));
            debts.fill(0.0);
            let left = (debt - open).max(0.0);
            if may_yield && left > 2.0 * claimed.sqrt() {
                claims
                    .iter_mut()
                    .for_each(|claim| *claim *= (1.0 - left / claimed).max(0.0));
            } else {
                debts[0] = left;
            }
        }
    }
}

/// `count` runs, none empty, whose shares add up to about the same.
fn cut(shares: &[f64], count: usize) -> Vec<Range<usize>> {
    let (mut end, mut sum, each) = (0, 0.0, shares.iter().sum::<f64>() / count as f64);
    let run = |number: usize| {
        let (start, latest, goal) = (end, shares.len() - (count - number), number as f64 * each);
        while end < latest && (end == start || number == count || sum + 0.5 * shares[end] < goal) {
            sum += shares[end];
            end += 1;
        }
        start..end
    };
    (1..=count).map(run).collect()
}

#[cfg(test)]
mod tests {
    use super::{cut, settle, shares};

    #[test]
    fn shares_are_capped_and_add_up() {
        assert_eq!(shares(&[1.0, 100.0, 2.0, 1.0], 2), [0.25, 1.0, 0.5, 0.25]);
        assert_eq!(shares(&[1.0; 4], 2), [0.5; 4]);
        assert_eq!(shares(&[1.0; 2], 0), [0.0; 2]);
    }

    #[test]
    fn a_fixed_row_takes_the_place_of_its_neighbours() {
        let mut open = [0.25; 8];
        let mut claims = [0.0; 8];
        claims[6] = 1.0;
        settle(&mut open, &mut claims, &[0..4, 4..8, 0..8], false);
        assert_eq!(open, [0.25, 0.25, 0.25, 0.25, 0.0, 0.0, 0.0, 0.0]);
    }

    #[test]
    fn no_cell_is_empty() {
        assert_eq!(cut(&[0.5, 0.5, 0.25, 0.75], 2), [0..2, 2..4]);
        assert_eq!(cut(&[0.0, 0.0, 0.0, 3.0], 3), [0..2, 2..3, 3..4]);
    }
}
