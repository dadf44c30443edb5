//! The distinct rows. Each is judged without any of its copies, so that they cannot vouch for it.

use std::cmp::Reverse;

use crate::data::{Class, Duplicates, Labels, Row};

/// The copies of one distinct row that have one label.
#[derive(Clone, Copy, Debug)]
pub(super) struct LabelGroup {
    /// Which of the distinct rows.
    pub point: usize,
    /// The first of these copies.
    pub row: Row,
    pub class: Class,
    pub count: usize,
    /// Their share of all the row's copies.
    pub share: f64,
}

pub(super) struct Copies {
    pub duplicates: Duplicates,
    /// For each distinct row, a copy with its commonest label.
    pub representatives: Vec<Row>,
    /// Ordered by distinct row, and within each by class.
    pub groups: Vec<LabelGroup>,
}

impl Copies {
    /// Treats the rows that have the same leader as copies of each other.
    pub fn led_by(labels: &Labels, leader: impl Fn(Row) -> Row + Sync) -> Self {
        let key = |row| u64::from(leader(row));
        Self::new(
            labels,
            Duplicates::new(labels.n_rows(), labels.classes(), key, |_, _| true),
        )
    }

    pub fn point_of_each_row(&self, labels: &Labels) -> Vec<Row> {
        let mut points = vec![0; labels.n_rows()];
        for (point, &row) in (0..).zip(&self.representatives) {
            (self.duplicates.of(row).iter()).for_each(|&copy| points[copy as usize] = point);
        }
        points
    }

    /// The labels of the distinct rows. Their codes are the classes of all rows.
    pub fn labels(&self, whole: &Labels) -> Labels {
        Labels::new(self.representatives.iter().map(|&row| whole.of(row)))
    }

    pub fn new(labels: &Labels, duplicates: Duplicates) -> Self {
        let mut firsts = duplicates.firsts();
        // A group's first row is of its lowest class, and the order must not favour one.
        firsts.sort_by_cached_key(|&first| duplicates.of(first).iter().min().copied());
        let (mut representatives, mut groups) = (Vec::new(), Vec::new());
        for (point, first) in firsts.into_iter().enumerate() {
            let (all, start) = (duplicates.of(first), groups.len());
            groups.extend(
                all.chunk_by(|&a, &b| labels.of(a) == labels.of(b))
                    .map(|rows| LabelGroup {
                        point,
                        row: rows[0],
                        class: labels.of(rows[0]),
                        count: rows.len(),
                        share: rows.len() as f64 / all.len() as f64,
                    }),
            );
            let commonest = groups[start..]
                .iter()
                .min_by_key(|group| (Reverse(group.count), group.row));
            representatives.extend(commonest.map(|group| group.row));
        }
        Self {
            duplicates,
            representatives,
            groups,
        }
    }
}
