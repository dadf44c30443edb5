//! Classes, numbered so that nothing depends on what the caller named them.

use rustc_hash::FxHashMap;

use super::Row;

/// A class's number. Classes are numbered by their first row, so the lowest label is the lowest number.
pub type Class = u32;

/// The class of a row, or 0 if there are no `classes`.
#[inline]
pub(crate) fn class_of(row: Row, classes: &[Class]) -> Class {
    classes.get(row as usize).copied().unwrap_or(0)
}

/// The class of each row.
#[derive(Clone, Debug)]
pub struct Labels {
    classes: Vec<Class>,
    sizes: Vec<usize>,
    codes: Vec<u32>,
}

impl Labels {
    /// Numbers the caller's class codes by first appearance.
    pub fn new(codes: impl IntoIterator<Item = u32>) -> Self {
        let mut labels = Self {
            classes: Vec::new(),
            sizes: Vec::new(),
            codes: Vec::new(),
        };
        let mut numbers = FxHashMap::default();
        labels.classes = (codes.into_iter())
            .map(|code| {
                let class = *numbers.entry(code).or_insert_with(|| {
                    labels.codes.push(code);
                    labels.sizes.push(0);
                    labels.codes.len() as Class - 1
                });
                labels.sizes[class as usize] += 1;
                class
            })
            .collect();
        labels
    }

    /// As [`Self::new`], where the rows without a code are one more class.
    pub(crate) fn of_partial(codes: &[Option<u32>]) -> Self {
        let known = Self::new(codes.iter().flatten().copied());
        let mut classes = known.classes.iter();
        let shifted = |code: &Option<u32>| code.and_then(|_| classes.next()).map_or(0, |c| c + 1);
        Self::new(codes.iter().map(shifted))
    }

    /// Numbers class codes from the lowest up, as [`Self::restrict_in_order`] numbers classes.
    pub(crate) fn in_code_order(codes: &[u32]) -> Self {
        let mut known = codes.to_vec();
        known.sort_unstable();
        known.dedup();
        let rows: Vec<Row> = (known.len() as Row..).take(codes.len()).collect();
        Self::new(known.iter().chain(codes).copied()).restrict_in_order(&rows)
    }

    /// The class of a row.
    #[inline]
    pub fn of(&self, row: Row) -> Class {
        self.classes[row as usize]
    }

    /// The class of every row.
    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.classes.len()
    }

    /// The number of classes.
    pub fn n_classes(&self) -> usize {
        self.sizes.len()
    }

    /// The number of rows in each class.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// The caller's code for a class.
    pub fn code(&self, class: Class) -> u32 {
        self.codes[class as usize]
    }

    /// The class that the caller knows by `code`, if it occurs.
    pub fn class_with_code(&self, code: u32) -> Option<Class> {
        self.codes
            .iter()
            .position(|&known| known == code)
            .map(|class| class as Class)
    }

    /// The smallest class; the lowest on a tie.
    pub fn minority(&self) -> Class {
        (0..self.sizes.len())
            .min_by_key(|&class| self.sizes[class])
            .unwrap_or(0) as Class
    }

    /// The largest class; the lowest on a tie.
    pub fn majority(&self) -> Class {
        (0..self.sizes.len())
            .rev()
            .max_by_key(|&class| self.sizes[class])
            .unwrap_or(0) as Class
    }

    /// Splits `rows` into one list for each class, keeping their order.
    pub fn by_class(&self, rows: &[Row]) -> Vec<Vec<Row>> {
        let mut groups = vec![Vec::new(); self.n_classes()];
        rows.iter()
            .for_each(|&row| groups[self.of(row) as usize].push(row));
        groups
    }

    /// The labels of `rows`. Their classes keep their order, so ties between classes break as before.
    pub(crate) fn restrict_in_order(&self, rows: &[Row]) -> Self {
        let mut sizes = vec![0; self.n_classes()];
        rows.iter()
            .for_each(|&row| sizes[self.of(row) as usize] += 1);
        let present: Vec<usize> = (0..sizes.len()).filter(|&class| sizes[class] > 0).collect();
        let number = |&row: &Row| present.partition_point(|&class| class < self.of(row) as usize);
        Self {
            classes: rows.iter().map(|row| number(row) as Class).collect(),
            sizes: present.iter().map(|&class| sizes[class]).collect(),
            codes: present.iter().map(|&class| self.codes[class]).collect(),
        }
    }

    /// The labels of `rows`, numbered afresh.
    pub fn restrict(&self, rows: &[Row]) -> Self {
        Self::new(rows.iter().map(|&row| self.code(self.of(row))))
    }
}
