//! A duplicate of a member changes no answer, so the search is offered one row of each set of them.

use std::cmp::Reverse;

use crate::data::{Class, Duplicates, Labels, Row};
use crate::select::Quota;
use crate::select::shared::membership;

pub(super) struct DuplicateFilter<'a> {
    labels: &'a Labels,
    duplicates: Duplicates,
    weights: Option<&'a [f64]>,
    /// For each row, whether its class is the commonest, by weight, among the rows with its cells.
    prevails: Vec<bool>,
    /// For each row, whether it is the first in the sample with its cells and class, none of which
    /// must stay.
    is_candidate: Vec<bool>,
    /// For each row, whether it is the first with its cells and class that must stay.
    is_fixed: Vec<bool>,
}

impl<'a> DuplicateFilter<'a> {
    pub fn new(
        labels: &'a Labels,
        duplicates: Duplicates,
        sample: &[Row],
        keep: Option<&[bool]>,
        weights: Option<&'a [f64]>,
    ) -> Self {
        let mut prevails = vec![false; labels.n_rows()];
        let mut is_fixed = prevails.clone();
        let mut is_candidate = membership(labels.n_rows(), sample);
        let weight = |&row: &Row| weights.map_or(1.0, |weights| weights[row as usize]);
        for first in duplicates.firsts() {
            let classes = (duplicates.of(first)).chunk_by(|&a, &b| labels.of(a) == labels.of(b));
            let commonest = classes.clone().min_by_key(|rows| {
                let mass: f64 = rows.iter().map(weight).sum();
                (Reverse(mass.abs().to_bits()), rows[0])
            });
            (commonest.into_iter().flatten()).for_each(|&row| prevails[row as usize] = true);
            for rows in classes {
                let fixed = keep.and_then(|keep| rows.iter().find(|&&row| keep[row as usize]));
                fixed.inspect(|&&row| is_fixed[row as usize] = true);
                let mut is_first = fixed.is_none();
                for &row in rows {
                    is_candidate[row as usize] &= is_first;
                    is_first &= !is_candidate[row as usize];
                }
            }
        }
        Self {
            labels,
            duplicates,
            weights,
            prevails,
            is_candidate,
            is_fixed,
        }
    }

    pub fn is_candidate(&self, row: Row) -> bool {
        self.is_candidate[row as usize]
    }

    pub fn is_fixed(&self, row: Row) -> bool {
        self.is_fixed[row as usize]
    }

    /// The part of a quota that these rows can meet with neither a duplicate nor a contradiction.
    pub fn trim(&self, quota: &Quota, rows: &[Row]) -> Quota {
        let mut counts = vec![(0, false); self.labels.n_classes()];
        for &row in rows.iter().filter(|&&row| self.is_candidate(row)) {
            let (points, has_candidate) = &mut counts[self.labels.of(row) as usize];
            *points += usize::from(self.prevails[row as usize]);
            *has_candidate = true;
        }
        let least: Vec<usize> = (quota.least.iter().zip(&counts))
            .map(|(&least, &(points, any))| least.min(usize::max(points, any.into())))
            .collect();
        let needed: usize = least.iter().sum();
        let points: usize = counts.iter().map(|count| count.0).sum();
        let total = quota
            .free()
            .map(|free| (needed + free).min(points.max(needed)));
        Quota { least, total }
    }

    /// Adds rows until the quota is met: first new points, then duplicates of members, and only then
    /// rows that contradict a member. Rows without weight come after all of these.
    pub fn fill(&self, members: &mut Vec<Row>, quota: &Quota) {
        let n = self.labels.n_rows();
        let mut lacking = quota.least.clone();
        let (mut is_member, mut classes) = (vec![false; n], vec![None::<Class>; n]);
        // Among duplicates, the earliest member gives the answer.
        members.sort_unstable();
        for &row in members.iter().rev() {
            let class = self.labels.of(row);
            lacking[class as usize] = lacking[class as usize].saturating_sub(1);
            is_member[row as usize] = true;
            classes[self.duplicates.first(row) as usize] = Some(class);
        }
        let promised = members.len() + lacking.iter().sum::<usize>();
        let mut free = quota.total.map_or(0, |total| total - promised);
        let wanted = promised + free;
        for pass in 0..6 {
            // Late rows lose ties, so they do the least harm.
            for row in (0..n as Row).rev() {
                if members.len() == wanted {
                    return;
                }
                let class = self.labels.of(row);
                let answer = &mut classes[self.duplicates.first(row) as usize];
                let suits = match pass % 3 {
                    0 => answer.is_none() && self.prevails[row as usize],
                    1 => *answer == Some(class),
                    _ => true,
                };
                let has_weight = self.weights.is_none_or(|all| all[row as usize] > 0.0);
                let suits = suits && has_weight == (pass < 3);
                let room = match &mut lacking[class as usize] {
                    0 => &mut free,
                    lacking => lacking,
                };
                if suits && *room > 0 && !is_member[row as usize] {
                    *room -= 1;
                    is_member[row as usize] = true;
                    answer.get_or_insert(class);
                    members.push(row);
                }
            }
        }
    }
}
