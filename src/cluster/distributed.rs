//! Rows on a cluster made ready for selection: scaled, ordered, and regrouped by space.

use super::remote::RemoteRows;
use super::space::{Locate, Regions};
use super::{Capacity, Cluster, Source};
use crate::data::{Row, order_by_content};
use crate::model::learn_geometry;
use crate::neighbors::approximate::{Groups, TREE_BELOW};
use crate::neighbors::{Neighbor, Search, Side};
use crate::runtime::{at_least, same_length};
use crate::select::{Apply, Store, Task, label_errors, representatives};
use crate::{
    Context, Error, FeatureWeights, Geometry, LabelErrors, Options, Result, RowOrder, Rules,
    Selection, Selector, Target,
};

/// The counterpart of [`Prepared`](crate::Prepared) for rows on a cluster.
pub struct Distributed<'a> {
    remote: RemoteRows<'a>,
    /// In the working order.
    target: Target,
    order: Vec<Row>,
}

impl<'a> Distributed<'a> {
    /// Fits the geometry, orders the rows and regroups them. `labels` holds each row's class code.
    pub fn new(
        cluster: &'a dyn Cluster,
        source: &Source,
        labels: &[u32],
        options: &Options,
        capacity: Capacity,
        context: &Context,
    ) -> Result<Self> {
        Self::with_target(
            cluster,
            source,
            &Target::of_classes(labels),
            options,
            capacity,
            context,
        )
    }

    /// As [`Self::new`], for any target.
    pub fn with_target(
        cluster: &'a dyn Cluster,
        source: &Source,
        target: &Target,
        options: &Options,
        capacity: Capacity,
        context: &Context,
    ) -> Result<Self> {
        let (distance, codes) = (&options.distance, target.classes());
        let (mut link, partitions) = source.open(cluster, distance.metric, capacity, context)?;
        let n_rows = link.n_rows;
        let given = target.labels(n_rows)?;
        let statistics = source.statistics(&link, &partitions);
        link.geometry = if distance.feature_weights == FeatureWeights::Select {
            context.install(|| learn_geometry(&statistics, codes, distance, context))?
        } else {
            Geometry::fit_statistics(&statistics, codes, distance)?
        };

        // An approximate search groups the rows for itself, so they need not move now.
        let stays = context.recall().is_some() && link.routed_width() >= Some(TREE_BELOW);
        let n_regions = if stays {
            1
        } else {
            n_rows.div_ceil(link.block_rows)
        };
        let regions = Regions::sampled(&link, &partitions, n_regions)?;
        let located = link.map_blocks(&partitions, |at| Locate {
            regions: regions.clone(),
            first_row: partitions[at].rows[0],
        })?;
        for (block, (contents, _)) in partitions.iter().zip(&located) {
            same_length("rows in a block", block.rows.len(), contents.len())?;
        }
        let (contents, region_of): (Vec<_>, Vec<_>) = located.into_iter().unzip();
        let (mut contents, region_of) = (contents.concat(), region_of.concat());

        let by_region = Groups::collect(n_regions, || region_of.iter().copied().zip(0..))?;
        // Regions are cut on a sample, so many come out a little too large. Those stay in one
        // block.
        let tolerated = link
            .block_rows
            .saturating_add(if stays { 0 } else { link.block_rows / 2 });
        let mut blocks = link.regroup(
            &partitions,
            by_region.iter().flat_map(|rows| rows.chunks(tolerated)),
        )?;
        drop((partitions, by_region));

        // The workers move the rows in the background, while the client sorts them.
        target.mix_into(&mut contents);
        let order = match options.row_order {
            RowOrder::Given => (0..n_rows as Row).collect(),
            RowOrder::Canonical => context.install(|| order_by_content(&contents, &given)),
        };
        let mut places = vec![0; n_rows];
        (order.iter().zip(0..)).for_each(|(&row, place)| places[row as usize] = place);
        for row in blocks.iter_mut().flat_map(|block| &mut block.rows) {
            *row = places[*row as usize];
        }
        Ok(Self {
            remote: RemoteRows::new(link, blocks, given.restrict(&order), capacity.list_len())?,
            target: target.restrict(&order),
            order,
        })
    }

    /// The fitted distance.
    pub fn geometry(&self) -> &Geometry {
        &self.remote.link.geometry
    }

    /// Runs a method, then the safeguards. A method that needs all rows in one process is refused.
    pub fn select(&self, selector: &dyn Selector, rules: &Rules) -> Result<Selection> {
        self.run(selector, rules, false)
    }

    /// As [`Prepared::select_weighted`](crate::Prepared::select_weighted).
    pub fn select_weighted(&self, selector: &dyn Selector, rules: &Rules) -> Result<Selection> {
        self.run(selector, rules, true)
    }

    fn run(&self, selector: &dyn Selector, rules: &Rules, weighted: bool) -> Result<Selection> {
        self.remote.context().install(|| {
            let task = Task::on_cluster(&self.remote, rules).with_target(Some(&self.target));
            let outcome = selector.apply(&task.wanting_weights(weighted))?;
            Ok(Selection::new(outcome, &self.order))
        })
    }

    /// As [`Prepared::representatives`](crate::Prepared::representatives).
    pub fn representatives(&self, selection: &Selection) -> Result<Vec<Option<usize>>> {
        representatives(Store::Remote(&self.remote), &self.order, selection)
    }

    /// As [`Prepared::label_errors`](crate::Prepared::label_errors). Past 50,000 distinct rows, two
    /// of the three models are fitted to random parts, so the verdicts differ a little from its.
    pub fn label_errors(&self, learn_distance: bool, seed: u64) -> Result<LabelErrors> {
        label_errors(
            Store::Remote(&self.remote),
            &self.order,
            learn_distance,
            seed,
        )
    }

    /// For each of some ascending rows, its `k` nearest other rows and their distances.
    pub fn kneighbors(&self, rows: &[usize], k: usize) -> Result<Vec<Vec<(usize, f64)>>> {
        at_least("n_neighbors", k, 1)?;
        if !rows.is_sorted_by(|a, b| a < b)
            || rows.last().is_some_and(|&last| last >= self.order.len())
        {
            return Err(Error::setting(
                "rows",
                "they must be rows of the table, ascending",
            ));
        }
        let all: Vec<Row> = (0..self.order.len() as Row).collect();
        let callers = |place: Row| self.order[place as usize] as usize;
        let mut queries = all.clone();
        queries.retain(|&place| rows.binary_search(&callers(place)).is_ok());
        queries.sort_unstable_by_key(|&place| callers(place));
        let lists = self
            .remote
            .context()
            .install(|| self.remote.nearest(&queries, &all, k, Side::Any))?;
        let described =
            |near: &Neighbor| (callers(near.row), near.rdist.distance(self.remote.metric()));
        Ok(lists
            .iter()
            .map(|list| list.iter().map(described).collect())
            .collect())
    }
}
