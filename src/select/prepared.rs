//! Rows made ready for selection: checked, scaled and in the working order.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::shared::values_at;
use super::task::Memo;
use super::{Apply, Options, Rules, Selection, Store, Task, representatives};
use crate::data::{Labels, Row, content_hashes, order_by_content};
use crate::distance::Points;
use crate::limits::room_to_search;
use crate::model::fit_geometry;
use crate::neighbors::{Engine, Search};
use crate::rng::{GAMMA, mix};
use crate::runtime::same_length;
use crate::{Context, Geometry, Metric, Result, RowOrder, Table, Target};

/// A training set on which any number of methods can run, sharing their neighbour searches.
#[derive(Debug)]
pub struct Prepared {
    geometry: Geometry,
    engine: Engine,
    /// In the working order.
    target: Target,
    order: Vec<Row>,
    is_canonical: bool,
    groups: Option<Vec<u32>>,
    memo: Arc<Mutex<Memo>>,
}

impl Prepared {
    /// Checks the data, fits the geometry and sorts the rows. `labels` holds each row's class code.
    pub fn new(table: Table, labels: &[u32], options: &Options, context: &Context) -> Result<Self> {
        Self::with_target(table, &Target::of_classes(labels), options, context)
    }

    /// As [`Self::new`], for any target. Only methods that [need](super::Needs) no classes run on
    /// rows without them, and those see the rows as one class.
    pub fn with_target(
        table: Table,
        target: &Target,
        options: &Options,
        context: &Context,
    ) -> Result<Self> {
        let given = target.labels(table.n_rows())?;
        // Some methods pack the cells once more, beside the copy that every exact search makes. An
        // approximate one checks for its own.
        let copies = if context.recall().is_some() { 1 } else { 2 };
        room_to_search(table.n_rows(), copies * table.packed_bytes())?;
        context.install(move || {
            let geometry = fit_geometry(&table, target.classes(), &options.distance, context)?;
            context.check()?;
            let is_canonical =
                options.row_order == RowOrder::Canonical && geometry.metric != Metric::Precomputed;
            let order = if is_canonical {
                let mut contents = content_hashes(&table, &geometry.columns);
                target.mix_into(&mut contents);
                order_by_content(&contents, &given)
            } else {
                table.all_rows()
            };
            context.check()?;
            let points = Points::new(&geometry, &[(&table, &order)])?;
            let engine = Engine::new(points, given.restrict(&order), context);
            Ok(Self {
                geometry,
                engine,
                target: target.restrict(&order),
                order,
                is_canonical,
                groups: None,
                memo: Arc::default(),
            })
        })
    }

    /// Gives each row a group, such as its customer, whose rows are held out together.
    /// Only [`AutoSelector`](super::search::AutoSelector) can then run.
    pub fn with_groups(mut self, groups: &[u32]) -> Result<Self> {
        same_length("groups (one for each row)", self.order.len(), groups.len())?;
        if self.is_canonical {
            self.order_copies_by_group(groups);
        }
        self.groups = Some(values_at(groups, &self.order));
        Ok(self)
    }

    /// Copies of a row are interchangeable until they are in different groups. This orders them by
    /// what their groups hold, so that the caller's order still does not matter.
    fn order_copies_by_group(&mut self, groups: &[u32]) {
        let (labels, engine) = (self.engine.labels(), &self.engine);
        let duplicates = engine
            .context()
            .install(|| engine.points().duplicates(engine.labels().classes()));
        let mut contents: FxHashMap<u32, u64> = FxHashMap::default();
        for (at, &row) in (0..).zip(&self.order) {
            let kind = u64::from(duplicates.first(at)) << 32 | u64::from(labels.of(at));
            let content = contents.entry(groups[row as usize]).or_default();
            *content = content.wrapping_add(mix(kind.wrapping_add(GAMMA)));
        }
        for first in duplicates.firsts() {
            let runs = duplicates
                .of(first)
                .chunk_by(|&a, &b| labels.of(a) == labels.of(b));
            for copies in runs.filter(|copies| copies.len() > 1) {
                let mut rows = values_at(&self.order, copies);
                rows.sort_by_key(|&row| (contents[&groups[row as usize]], groups[row as usize]));
                (copies.iter().zip(rows)).for_each(|(&at, row)| self.order[at as usize] = row);
            }
        }
    }

    /// The fitted distance.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// The caller's row at each position of the working order.
    pub fn working_order(&self) -> &[Row] {
        &self.order
    }

    /// The classes of the rows, in the working order.
    pub fn labels(&self) -> &Labels {
        self.engine.labels()
    }

    /// Runs a [`Selector`](super::Selector), then the safeguards.
    pub fn select(&self, selector: &(impl Apply + ?Sized), rules: &Rules) -> Result<Selection> {
        self.run(selector, rules, false)
    }

    /// As [`Self::select`], for a subset with [weights](Selection::weights). Only methods that
    /// [give weights](super::Selector::gives_weights) can run, and they then choose other rows.
    pub fn select_weighted(
        &self,
        selector: &(impl Apply + ?Sized),
        rules: &Rules,
    ) -> Result<Selection> {
        self.run(selector, rules, true)
    }

    fn run(
        &self,
        selector: &(impl Apply + ?Sized),
        rules: &Rules,
        weighted: bool,
    ) -> Result<Selection> {
        self.engine.context().install(|| {
            // Approximate lists depend on how many were asked for, so no method may take another's.
            let is_exact = self.engine.context().recall().is_none();
            let task = Task::local(&self.engine, rules)
                .with_memo(if is_exact {
                    Arc::clone(&self.memo)
                } else {
                    Arc::default()
                })
                .with_target(Some(&self.target))
                .wanting_weights(weighted);
            let outcome = selector.apply(&task.with_groups(self.groups.as_deref()))?;
            // What was indexed after a cancellation is incomplete, and so is any result from it.
            self.engine.context().check()?;
            Ok(Selection::new(outcome, &self.order))
        })
    }

    pub(super) fn store(&self) -> Store<'_> {
        Store::Local(&self.engine)
    }

    /// For each input row, the nearest kept row of its class: itself if it was kept, and `None` if
    /// its class is gone.
    pub fn representatives(&self, selection: &Selection) -> Result<Vec<Option<usize>>> {
        representatives(self.store(), &self.order, selection)
    }
}

#[cfg(test)]
mod tests {
    use super::{Context, Options, Prepared, Result, Rules, Table, Target, Task};
    use crate::select::edition::Enn;
    use crate::select::search::{Chain, RandomSelector};
    use crate::select::{Needs, Outcome, Reason, Selector, Size};

    /// Forty copies of one row, so that only the target tells them apart.
    fn prepare(target: &Target) -> Result<Prepared> {
        let table = Table::dense(ndarray::Array2::<f32>::ones((40, 2)).view())?;
        Prepared::with_target(table, target, &Options::default(), &Context::default())
    }

    /// Keeps the rows whose value times weight is at least 10.
    #[derive(Debug)]
    struct Heavy;

    impl Selector for Heavy {
        fn needs(&self) -> Needs {
            Needs::NOTHING
        }

        fn run(&self, task: &Task<'_>) -> Result<Outcome> {
            let (values, weights) = (task.values().unwrap(), task.weights().unwrap());
            let mut kept = task.rows().to_vec();
            kept.retain(|&row| values[row as usize] * weights[row as usize] >= 10.0);
            Ok(Outcome::keeping(task.n_rows(), &kept, Reason::Redundant))
        }

        fn condenses(&self) -> bool {
            false
        }

        fn uses_weights(&self) -> bool {
            true
        }
    }

    #[test]
    fn rows_without_classes_can_be_sampled_but_not_edited() -> Result<()> {
        let (prepared, rules) = (prepare(&Target::default())?, Rules::default());
        let half = || {
            Box::new(RandomSelector {
                size: Size::Fraction(0.5),
            })
        };
        let chain = Chain {
            selectors: vec![half(), half()],
        };
        assert_eq!(prepared.select(&chain, &rules)?.indices.len(), 10);
        let refusal = prepared.select(&Enn::default(), &rules).unwrap_err();
        assert!(refusal.to_string().contains("needs a class"));
        Ok(())
    }

    #[test]
    fn values_set_the_order_whatever_the_callers_is() -> Result<()> {
        let sample = |values: Vec<f64>| -> Result<Vec<f64>> {
            let prepared = prepare(&Target::of_values(&values[..]))?;
            let kept = prepared.select(&RandomSelector::default(), &Rules::default())?;
            Ok(kept
                .in_working_order
                .iter()
                .map(|&row| values[row])
                .collect())
        };
        let rising = (0..40).map(f64::from);
        assert_eq!(
            sample(rising.clone().collect())?,
            sample(rising.rev().collect())?
        );
        Ok(())
    }

    #[test]
    fn weights_reach_the_methods_that_honour_them() -> Result<()> {
        let values = Target::of_values((0..40).map(f64::from).collect::<Vec<_>>());
        let weights: Vec<f64> = (0..40).map(|row| f64::from(row % 2) / 3.0).collect();
        let (prepared, rules) = (
            prepare(&values.clone().with_weights(weights))?,
            Rules::default(),
        );
        let chain = Chain {
            selectors: vec![Box::new(Heavy), Box::new(Heavy)],
        };
        assert_eq!(
            prepared.select(&chain, &rules)?.indices,
            [31, 33, 35, 37, 39]
        );
        assert!(
            prepared
                .select(&crate::select::search::Rmhc::default(), &rules)
                .is_err()
        );
        let refusal = prepare(&values.with_weights([-1.0; 40])).unwrap_err();
        assert!(refusal.to_string().contains("row 0 has -1"));
        Ok(())
    }
}
