//! A subset that grows row by row, with nearly all of the searching done in parallel.
//!
//! The rows are cut into runs. A run first meets, all at once, the members that joined before it;
//! it is then cut into shorter runs, which meet only those that joined since. So just the last few
//! members are searched for one row at a time.

use super::approximate::{Local, consider, grow_in_parts, nearest};
use super::{Admit, Engine, Members, Neighbor, Neighbors, Search, Side, Subset};
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::{Result, Stage};

const RUNS: usize = 24;

struct Growth<'a, 'f> {
    engine: &'a Engine,
    k: usize,
    admit: &'a mut Admit<'f>,
    stage: Stage<'a>,
    members: MemberList<'a>,
}

/// All members in the order in which they joined, indexed only if a method asks about them.
struct MemberList<'a> {
    rows: Vec<Row>,
    indexed: Subset<'a>,
}

impl Members for MemberList<'_> {
    fn enemy_rdist(&mut self, member: Row, at_most: ReducedDistance) -> ReducedDistance {
        self.indexed.extend(&self.rows[self.indexed.len()..]);
        let mut places = [Neighbor {
            rdist: at_most,
            ..Neighbor::NONE
        }];
        self.indexed.refine(member, Side::Enemy, &mut places);
        places[0].rdist
    }
}

/// Offers to each query's share of `places` its nearest in `among`. If the search is exact, it looks
/// no farther than the places reach, which an index that is tuned to a bound relies on.
pub(super) fn offer_nearest(
    engine: &Engine,
    queries: &[Row],
    among: &[Row],
    places: &mut [Neighbor],
) -> Result<()> {
    let (index, context, k) = (
        &*engine.index,
        engine.context(),
        places.len() / queries.len().max(1),
    );
    let Some(lists) = nearest(&Local { index, context }, queries, among, (k, Side::Any))? else {
        return Subset::new(engine, among, k).refine_all(queries, Side::Any, places);
    };
    lists.offer_to(places);
    Ok(())
}

/// A row is shown its `k` nearest members, of those up to `bound`.
pub(super) fn grow(
    engine: &Engine,
    start: &[Row],
    order: &[Row],
    (k, bound): (usize, ReducedDistance),
    admit: &mut Admit<'_>,
) -> Result<Vec<Row>> {
    let mut lists = Neighbors::empty(order.len(), k.min(start.len() + order.len()))?;
    (lists.places.iter_mut()).for_each(|place| place.rdist = bound);
    offer_nearest(engine, order, start, &mut lists.places)?;
    let members = MemberList {
        rows: start.to_vec(),
        indexed: Subset::new(engine, &[], 1),
    };
    let stage = engine.context().stage("visiting rows", order.len());
    let mut growth = Growth {
        engine,
        k: lists.width(),
        admit,
        stage,
        members,
    };
    let mut visit = |rows: &[Row], places: &mut [Neighbor]| {
        let first = growth.members.rows.len();
        growth.visit(rows, places)?;
        Ok(growth.members.rows[first..].to_vec())
    };
    let n_rows = start.len() + order.len();
    if consider(engine.context(), engine.points().routed_width(), n_rows).is_some() {
        let offer = &|rows: &[Row], members: &[Row], places: &mut [Neighbor]| {
            offer_nearest(engine, rows, members, places)
        };
        grow_in_parts((order, &mut lists.places), offer, &mut visit)
    } else {
        visit(order, &mut lists.places)
    }
}

impl Growth<'_, '_> {
    /// `places` holds each row's nearest among the members so far.
    fn visit(&mut self, rows: &[Row], places: &mut [Neighbor]) -> Result<()> {
        let (k, first) = (self.k, self.members.rows.len());
        let mut joined = Subset::new(self.engine, &[], k);
        let serial_run = self.engine.index.tuning.serial_run;
        if rows.len() <= serial_run {
            for (&row, places) in rows.iter().zip(places.chunks_exact_mut(k)) {
                joined.refine(row, Side::Any, places);
                if (self.admit)(row, Neighbor::found(places), &mut self.members) {
                    self.members.rows.push(row);
                    joined.insert(row);
                }
                self.engine.context().check()?;
            }
            return self.stage.advance(rows.len());
        }
        let run = rows
            .len()
            .div_ceil(RUNS.min(rows.len().div_ceil(serial_run)));
        let n_runs = rows.len().div_ceil(run);
        for (at, (rows, places)) in rows.chunks(run).zip(places.chunks_mut(run * k)).enumerate() {
            joined.extend(&self.members.rows[first + joined.len()..]);
            // Each later run meets at least as many members.
            let times = (n_runs - at) as f64;
            (self.engine.context())
                .foreseeing(times, || joined.refine_all(rows, Side::Any, places))?;
            self.visit(rows, places)?;
        }
        Ok(())
    }
}
