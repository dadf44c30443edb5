//! The best candidates of a round. No link joins two regions, so each is ranked apart.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::greedy::{Greedy, Pick, Sampled};
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::neighbors::{Engine, Neighbor, Search, Side};
use crate::rng::Rng;
use crate::select::shared::{halves, place_in};
use crate::select::{PartJob, Remote, Store};
use crate::{Result, Stage};

/// A larger sample is cut into regions with no links between them, which keeps the time linear.
pub(super) const REGION_ROWS: usize = 1 << 15;
/// A client's radius is its distance to its k-th nearest row in a subsample, with this k.
const RADIUS_RANK: usize = 4;
/// Up to this many rows, a scan of them beats an index, which would rule out too little.
const FEW_ROWS: usize = 256;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Region {
    /// Ascending.
    sample: Vec<Sampled>,
    /// The subsample that bounds the radii, if they could hold too many links.
    subsample: Option<Vec<Row>>,
    most_links: usize,
    /// Whether the class has no member yet. It then has a single region.
    is_first: bool,
}

/// Cuts an ascending sample into regions, in which a client has about `most_links` at most.
pub(super) fn regions(
    store: Store<'_>,
    sample: Vec<Sampled>,
    most_links: usize,
    is_first: bool,
    rng: &mut Rng,
) -> Result<Vec<Region>> {
    let (n, mut rows) = (sample.len(), Sampled::rows(&sample));
    if n <= REGION_ROWS {
        let subsample = (n > most_links).then(|| {
            rng.sample(&mut rows, 1 + RADIUS_RANK * n / most_links)
                .to_vec()
        });
        return Ok(vec![Region {
            sample,
            subsample,
            most_links,
            is_first,
        }]);
    }
    let (near, _) = halves(store, &rows)?;
    let is_near = |each: &Sampled| near.binary_search(&each.client.row).is_ok();
    let (near, far) = sample.into_iter().partition(is_near);
    let mut found = regions(store, near, most_links, is_first, rng)?;
    found.extend(regions(store, far, most_links, is_first, rng)?);
    Ok(found)
}

impl Region {
    /// Its clients as they join, best first.
    fn ranked(self, engine: &Engine) -> Result<impl Iterator<Item = Pick>> {
        let mut radii: Vec<_> = self.sample.iter().map(|each| each.to_member).collect();
        if let Some(subsample) = &self.subsample {
            let caps = kth_nearest(engine, &Sampled::rows(&self.sample), subsample, RADIUS_RANK)?;
            radii
                .iter_mut()
                .zip(caps)
                .for_each(|(radius, cap)| *radius = cap.min(*radius));
        }
        let mut greedy = Greedy::new(engine, self.sample, &radii, self.most_links)?;
        let medoid = self.is_first.then(|| greedy.take_medoid());
        Ok(medoid
            .into_iter()
            .chain(std::iter::from_fn(move || greedy.take_best())))
    }

    /// Its rows, and the job that finds the best `count` of them.
    fn job(&self, count: usize) -> (Vec<Row>, RegionRanking) {
        let (rows, mut region) = (Sampled::rows(&self.sample), self.clone());
        let clients = region.sample.iter_mut().map(|each| &mut each.client.row);
        (clients.chain(region.subsample.iter_mut().flatten()))
            .for_each(|row| *row = place_in(&rows, *row));
        (rows, RegionRanking { region, count })
    }
}

/// Finds the best clients of one region.
#[derive(Serialize, Deserialize)]
pub(crate) struct RegionRanking {
    region: Region,
    count: usize,
}

impl PartJob for RegionRanking {
    const NAME: &'static str = "covering regions";
    type Reply = Vec<Pick>;

    fn run(self, part: &Engine) -> Result<Vec<Pick>> {
        Ok(self.region.ranked(part)?.take(self.count).collect())
    }
}

/// The best `count` clients of all regions, or all of them.
pub(super) fn best(
    store: Store<'_>,
    regions: Vec<Region>,
    count: usize,
    stage: &Stage<'_>,
) -> Result<Vec<Pick>> {
    match store {
        Store::Local(engine) => {
            let rankings = regions.into_iter().map(|region| region.ranked(engine));
            let picks = merged(rankings.collect::<Result<_>>()?).take(count);
            picks
                .map(|(_, pick)| stage.advance(1).map(|()| pick))
                .collect()
        }
        Store::Remote(remote) => {
            let picks = best_on_cluster(remote, &regions, count)?;
            stage.advance(picks.len()).map(|()| picks)
        }
    }
}

/// Asks each region for more than its share, and asks again of one whose whole answer is taken.
fn best_on_cluster(remote: &dyn Remote, regions: &[Region], count: usize) -> Result<Vec<Pick>> {
    let mut asked = count.min((3 * count).div_ceil(2 * regions.len()));
    let mut rankings = vec![Vec::new(); regions.len()];
    let mut open: Vec<usize> = (0..regions.len()).collect();
    loop {
        let jobs: Vec<_> = open.iter().map(|&at| regions[at].job(asked)).collect();
        for ((&at, (rows, _)), mut picks) in open.iter().zip(&jobs).zip(remote.run_parts(&jobs)?) {
            picks
                .iter_mut()
                .for_each(|pick| pick.row = rows[pick.row as usize]);
            rankings[at] = picks;
        }
        let (mut taken, lists) = (
            vec![0; regions.len()],
            rankings.iter().map(|picks| picks.iter().copied()),
        );
        let picks = merged(lists.collect())
            .take(count)
            .inspect(|&(at, _)| taken[at] += 1);
        let picks = picks.map(|(_, pick)| pick).collect();
        let may_have_more = |&at: &usize| {
            taken[at] == rankings[at].len() && taken[at] < count.min(regions[at].sample.len())
        };
        open = (0..regions.len()).filter(may_have_more).collect();
        if open.is_empty() {
            return Ok(picks);
        }
        asked = count.min(4 * asked);
    }
}

/// The picks of all regions by falling gain and then by row, each with its region.
fn merged(mut rankings: Vec<impl Iterator<Item = Pick>>) -> impl Iterator<Item = (usize, Pick)> {
    let n_regions = rankings.len();
    // Positive floats are ordered as their bits are.
    let mut offer = move |at: usize| {
        (rankings[at].next()).map(|pick| (pick.gain.to_bits(), Reverse(pick.row), at))
    };
    let mut offers: BinaryHeap<_> = (0..n_regions).filter_map(&mut offer).collect();
    std::iter::from_fn(move || {
        let (gain, Reverse(row), at) = offers.pop()?;
        offers.extend(offer(at));
        Some((
            at,
            Pick {
                row,
                gain: f64::from_bits(gain),
            },
        ))
    })
}

/// Each row's distance to the `k`th nearest other row in `among`, or infinity. It is exact, since
/// a cluster numbers these rows by where it ranks them.
pub(super) fn kth_nearest(
    engine: &Engine,
    rows: &[Row],
    among: &[Row],
    k: usize,
) -> Result<Vec<ReducedDistance>> {
    let last = |found: &[Neighbor]| found.get(k - 1).unwrap_or(&Neighbor::NONE).rdist;
    if among.len() > FEW_ROWS || !engine.points().is_dense() {
        return Ok(engine
            .nearest_exactly(rows, among, k, Side::Any)?
            .iter()
            .map(last)
            .collect());
    }
    let packed = engine.pack(among);
    let measure = |rdists: &mut Vec<_>, &query: &Row| {
        packed.rdists_from(query, rdists);
        let mut places = [Neighbor::NONE; RADIUS_RANK];
        for (&rdist, &row) in rdists.iter().zip(among).filter(|(_, row)| **row != query) {
            Neighbor { rdist, row }.offer_to(&mut places[..k]);
        }
        engine.context().check().map(|()| last(&places))
    };
    rows.par_iter()
        .with_min_len(64)
        .map_init(Vec::new, measure)
        .collect()
}
