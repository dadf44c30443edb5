//! MCNN's working set: the misclassified rows, from which each round's representatives come.

use rayon::prelude::*;

use super::running_mean::{Cuts, RunningMean};
use super::running_medoid::RunningMedoid;
use crate::data::Row;
use crate::distance::{PackedRows, ReducedDistance};
use crate::neighbors::{Engine, Neighbor, Search, Side};
use crate::{Metric, Result};

/// With fewer rows left, the classes are not worth a thread each.
const PARALLEL_FROM: usize = 16_384;
/// With this many classes, one search among their representatives beats a scan from each.
const SEARCH_FROM: usize = 32;
/// A class shrinks in much the same steps in each round. So one running medoid follows the whole
/// class, and a second what is left of it after the first step.
const FOLLOWED_STEPS: usize = 2;

/// A set of rows that changes little from round to round.
pub(crate) struct Misclassified<'a> {
    engine: &'a Engine,
    cuts: Option<Cuts<'a>>,
    classes: Vec<ClassRows<'a>>,
    /// Indexed by row: its place in its class's packed rows.
    places: Vec<Option<u32>>,
    len: usize,
}

/// The set's rows of one class.
struct ClassRows<'a> {
    packed: PackedRows<'a>,
    mean: Option<RunningMean>,
    /// Empty if there is a quicker way to the central row.
    medoids: Vec<RunningMedoid<'a>>,
}

/// What is left of one class during a round.
struct Remaining<'s, 'a> {
    packed: &'s PackedRows<'a>,
    mean: Option<RunningMean>,
    medoids: &'s mut [RunningMedoid<'a>],
    /// How many representatives it has had in this round.
    step: usize,
    /// The places in `packed` that are left.
    left: Vec<u32>,
    representative: Row,
    /// Indexed by place: the distance to the representative.
    own_rdists: Vec<ReducedDistance>,
    scratch: Vec<ReducedDistance>,
    has_shrunk: bool,
    has_moved: bool,
}

impl<'a> Misclassified<'a> {
    pub fn new(engine: &'a Engine, rows: &[Row]) -> Self {
        let (points, labels) = (engine.points(), engine.labels());
        let cuts = Cuts::new(points);
        let is_slow = !points.has_coordinates() && points.metric() != Metric::Cosine;
        let n_medoids = if is_slow { FOLLOWED_STEPS } else { 0 };
        let empty = |&size: &usize| ClassRows {
            packed: engine.pack(&[]).with_room(size),
            mean: cuts.as_ref().map(RunningMean::new),
            medoids: (0..n_medoids).map(|_| RunningMedoid::new(engine)).collect(),
        };
        let classes = labels.sizes().iter().map(empty).collect();
        let mut set = Self {
            engine,
            cuts,
            classes,
            places: vec![None; labels.n_rows()],
            len: 0,
        };
        rows.iter().for_each(|&row| set.set(row, true));
        set
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Puts a row in the set, or takes it out.
    pub fn set(&mut self, row: Row, inside: bool) {
        let class = &mut self.classes[self.engine.labels().of(row) as usize];
        match (self.places[row as usize], inside) {
            (None, true) => {
                self.places[row as usize] = Some(class.packed.rows().len() as u32);
                class.packed.push(row);
                self.len += 1;
            }
            (Some(place), false) => {
                class.packed.swap_remove(place as usize);
                if let Some(&moved) = class.packed.rows().get(place as usize) {
                    self.places[moved as usize] = Some(place);
                }
                self.places[row as usize] = None;
                self.len -= 1;
            }
            _ => return,
        }
        if let (Some(mean), Some(cuts)) = (&mut class.mean, &self.cuts) {
            mean.add(cuts, row, if inside { 1.0 } else { -1.0 });
        }
    }

    /// Takes a representative of each class present, sets aside the rows that these misclassify,
    /// and repeats until there are none. Returns the last representatives.
    pub fn settle(&mut self) -> Result<Vec<Row>> {
        let (engine, cuts) = (self.engine, self.cuts.as_ref());
        let present = (self.classes.iter_mut()).filter(|class| !class.packed.rows().is_empty());
        let mut classes: Vec<Remaining<'_, 'a>> = present.map(Remaining::whole).collect();
        loop {
            let left: usize = classes.iter().map(|class| class.left.len()).sum();
            let in_task = if left < PARALLEL_FROM {
                classes.len().max(1)
            } else {
                1
            };
            (classes.par_iter_mut().with_min_len(in_task))
                .try_for_each(|class| class.update_representative(engine))?;
            let chosen: Vec<_> = classes
                .iter()
                .map(|r| (r.representative, r.has_moved))
                .collect();
            let representatives: Vec<Row> = chosen.iter().map(|&(row, _)| row).collect();
            if classes.len() >= SEARCH_FROM {
                let rows: Vec<Row> = classes.iter().flat_map(Remaining::rows).collect();
                let found = engine.nearest(&rows, &representatives, 1, Side::Any)?;
                let mut nearest = found.iter().map(|list| list[0].row);
                for class in &mut classes {
                    let own = class.representative;
                    class.retain(cuts, |_, _| nearest.next() == Some(own));
                }
            } else {
                (classes.par_iter_mut().with_min_len(in_task)).try_for_each(|class| {
                    for &(rival, has_moved) in &chosen {
                        if rival != class.representative && (has_moved || class.has_moved) {
                            class.drop_nearer_to(rival, cuts);
                        }
                    }
                    engine.context().check()
                })?;
            }
            if !classes.iter().any(|class| class.has_shrunk) {
                return Ok(representatives);
            }
        }
    }
}

impl<'s, 'a> Remaining<'s, 'a> {
    fn whole(class: &'s mut ClassRows<'a>) -> Self {
        Self {
            packed: &class.packed,
            mean: class.mean.clone(),
            medoids: &mut class.medoids,
            step: 0,
            left: (0..class.packed.rows().len() as u32).collect(),
            representative: Row::MAX,
            own_rdists: Vec::new(),
            scratch: Vec::new(),
            has_shrunk: true,
            has_moved: true,
        }
    }

    fn rows(&self) -> impl Iterator<Item = Row> {
        self.left.iter().map(|&at| self.packed.rows()[at as usize])
    }

    /// Brings the representative up to date.
    fn update_representative(&mut self, engine: &Engine) -> Result<()> {
        self.has_moved = false;
        if !std::mem::take(&mut self.has_shrunk) {
            return Ok(());
        }
        let (rows, rdists) = (self.packed.rows(), &mut self.scratch);
        let chosen = match &self.mean {
            Some(mean) if self.left.len() > 2 => {
                self.packed
                    .rdists_from_point(&mean.of(self.left.len()), rdists);
                let offers = self.left.iter().map(|&at| Neighbor {
                    rdist: rdists[at as usize],
                    row: rows[at as usize],
                });
                offers
                    .min()
                    .map_or(self.representative, |nearest| nearest.row)
            }
            _ => {
                let mut left: Vec<Row> = self.rows().collect();
                left.sort_unstable();
                match self.medoids.get_mut(self.step.min(FOLLOWED_STEPS - 1)) {
                    Some(medoid) if left.len() > 2 => medoid.of(left)?,
                    _ => engine.representatives(&[left])?[0],
                }
            }
        };
        self.step += 1;
        if chosen != self.representative {
            (self.representative, self.has_moved) = (chosen, true);
            self.packed.rdists_from(chosen, &mut self.own_rdists);
        }
        Ok(())
    }

    /// Sets aside the rows that are nearer to another class's representative.
    fn drop_nearer_to(&mut self, rival: Row, cuts: Option<&Cuts<'_>>) {
        self.packed.rdists_from(rival, &mut self.scratch);
        let (own, rdists) = (self.representative, std::mem::take(&mut self.scratch));
        self.retain(cuts, |at, own_rdists| {
            (own_rdists[at], own) < (rdists[at], rival)
        });
        self.scratch = rdists;
    }

    /// Keeps the representative, and each place that `stays`, which is also shown `own_rdists`.
    #[inline]
    fn retain(
        &mut self,
        cuts: Option<&Cuts<'_>>,
        mut stays: impl FnMut(usize, &[ReducedDistance]) -> bool,
    ) {
        let (rows, before) = (self.packed.rows(), self.left.len());
        self.left.retain(|&at| {
            let at = at as usize;
            let stays = stays(at, &self.own_rdists) || rows[at] == self.representative;
            if !stays && let (Some(mean), Some(cuts)) = (&mut self.mean, cuts) {
                mean.add(cuts, rows[at], -1.0);
            }
            stays
        });
        self.has_shrunk |= self.left.len() < before;
    }
}
