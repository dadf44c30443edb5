//! Each row's centroid neighbours, up to the first enemy among them.

use rayon::prelude::*;

use crate::Result;
use crate::data::{Labels, Row};
use crate::neighbors::{Engine, Search, Subset};

/// Rows of one class, in whichever form is smaller.
enum Group {
    Listed(Box<[Row]>),
    /// One bit for each row of the class, and how many are set.
    Marked(Box<[u64]>, usize),
}

/// The group of every row. The rows must have coordinates.
pub(crate) struct CentroidGroups<'a> {
    labels: &'a Labels,
    classes: Vec<Vec<Row>>,
    groups: Vec<Group>,
}

impl<'a> CentroidGroups<'a> {
    /// `rows` are all the engine's, ascending.
    pub fn new(engine: &'a Engine, rows: &[Row]) -> Result<Self> {
        let labels = engine.labels();
        let classes = labels.by_class(rows);
        let everyone = Subset::new(engine, rows, usize::MAX);
        let stage = engine.context().stage("groups", rows.len());
        let group = |used: &mut Vec<bool>, &row: &Row| {
            let members = centroid_neighbors(engine, &everyone, row, used)?;
            stage.advance(1)?;
            Ok(Group::new(members, &classes[labels.of(row) as usize]))
        };
        let groups = rows
            .par_iter()
            .map_init(|| vec![false; rows.len()], group)
            .collect::<Result<_>>()?;
        Ok(Self {
            labels,
            classes,
            groups,
        })
    }

    pub fn size(&self, row: Row) -> usize {
        match &self.groups[row as usize] {
            Group::Listed(rows) => rows.len(),
            Group::Marked(_, size) => *size,
        }
    }

    pub fn of(&self, row: Row) -> impl Iterator<Item = Row> {
        let (listed, marked): (&[Row], &[u64]) = match &self.groups[row as usize] {
            Group::Listed(rows) => (rows, &[]),
            Group::Marked(words, _) => (&[], words),
        };
        let class = &self.classes[self.labels.of(row) as usize];
        let marked = marked
            .iter()
            .zip(class.chunks(64))
            .flat_map(|(&word, rows)| {
                let rests =
                    std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
                rests
                    .take_while(|&rest| rest != 0)
                    .map(|rest| rows[rest.trailing_zeros() as usize])
            });
        listed.iter().copied().chain(marked)
    }
}

impl Group {
    fn new(members: Vec<Row>, class: &[Row]) -> Self {
        let n_words = class.len().div_ceil(64);
        if members.len() <= 2 * n_words {
            return Self::Listed(members.into());
        }
        let mut words = vec![0; n_words];
        for member in &members {
            let at = class.partition_point(|row| row < member);
            words[at / 64] |= 1 << (at % 64);
        }
        Self::Marked(words.into(), members.len())
    }
}

/// `used` is all false, before and after.
fn centroid_neighbors(
    engine: &Engine,
    everyone: &Subset<'_>,
    row: Row,
    used: &mut [bool],
) -> Result<Vec<Row>> {
    let (points, labels) = (engine.points(), engine.labels());
    let spread = |row: Row, cells: &mut [f64]| {
        cells.fill(0.0);
        points.row(row).for_each(|column, x| cells[column] = x);
    };
    let [mut center, mut offset, mut target] = [(); 3].map(|()| vec![0.0; points.width()]);
    spread(row, &mut center);
    target.copy_from_slice(&center);
    let mut members = Vec::new();
    loop {
        engine.context().check()?;
        // The row nearest to this target brings the mean of those chosen closest to the centre.
        let next = everyone.nearest_to(&target, &|other| other == row || used[other as usize]);
        if !next.is_some() || labels.of(next.row) != labels.of(row) {
            break;
        }
        members.push(next.row);
        used[next.row as usize] = true;
        spread(next.row, &mut target);
        for ((cell, offset), center) in target.iter_mut().zip(&mut offset).zip(&center) {
            *offset += *cell - center;
            *cell = center - *offset;
        }
    }
    for &member in &members {
        used[member as usize] = false;
    }
    Ok(members)
}
