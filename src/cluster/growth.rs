//! A growing subset. The visit is cut into runs. The workers find each run's nearest among the
//! earlier members; the client then goes through it, comparing only with those that join on the way.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::block::Block;
use super::gathered::{Gathered, RowRef, row_refs};
use super::join::{Join, JoinBlock, NO_QUERY};
use super::ledger::{Question, Strategy};
use super::nearest::lists;
use super::remote::RemoteRows;
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::neighbors::approximate::{consider, grow_in_parts};
use crate::neighbors::{Admit, Members, Neighbor, Neighbors, Search, Side, Subset};
use crate::{Error, Result, Table};

/// The client compares the rows within each run, so more runs leave it less to do. But each run
/// costs a round trip, so runs are not cut below `SPLIT_DOWN_TO_ROWS`.
const LEAST_RUNS: usize = 12;
const SPLIT_DOWN_TO_ROWS: usize = 2048;

/// The members so far.
struct EarlierMembers<'a> {
    blocks: Vec<Block<'a>>,
    /// The first of those blocks, with their ledgers. The rest are opened by the next search.
    opened: Vec<JoinBlock<'a>>,
    /// Their cells on the client, from the first time that a method asks about a member.
    cells_here: Option<LocalCells>,
}

#[derive(Default)]
struct LocalCells {
    tables: Vec<Table>,
    row_refs: Vec<Vec<RowRef>>,
}

/// [`Search::grow`] on a cluster. `search` is `remote` itself, whose `Search` impl uses this file.
pub(super) fn grow(
    remote: &RemoteRows<'_>,
    search: &dyn Search,
    (start, order): (&[Row], &[Row]),
    k: usize,
    admit: &mut Admit<'_>,
) -> Result<Vec<Row>> {
    let link = &remote.link;
    if order.is_empty() {
        return Ok(Vec::new());
    }
    let stage = link.context.stage("visiting rows", order.len());
    let n_rows = start.len() + order.len();
    let k = k.clamp(1, n_rows);
    let mut members = EarlierMembers {
        blocks: link.regroup(&remote.blocks, start.chunks(link.block_rows))?,
        opened: Vec::new(),
        cells_here: None,
    };
    if consider(&link.context, link.routed_width(), n_rows).is_some() {
        let mut lists = Neighbors::empty(order.len(), k)?;
        let offer = &|rows: &[Row], members: &[Row], places: &mut [Neighbor]| {
            (search.nearest(rows, members, k, Side::Any)).map(|lists| lists.offer_to(places))
        };
        offer(order, start, &mut lists.places)?;
        return grow_in_parts((order, &mut lists.places), offer, &mut |run, places| {
            let block = link.block_of(&remote.blocks, run)?;
            let joined =
                members.visit(remote, (run, &block), link.download(&block)?, places, admit)?;
            stage.advance(run.len()).map(|()| joined)
        });
    }
    let size = (order.len().div_ceil(LEAST_RUNS).max(SPLIT_DOWN_TO_ROWS)).min(link.block_rows);
    let mut joined = Vec::new();
    for (run, block) in order
        .chunks(size)
        .zip(link.regroup(&remote.blocks, order.chunks(size))?)
    {
        let cells = link.download(&block)?;
        let earlier = members.nearest(remote, (run, &block), k)?;
        joined.extend(members.visit(remote, (run, &block), cells, &earlier.places, admit)?);
        stage.advance(run.len())?;
    }
    Ok(joined)
}

impl<'a> EarlierMembers<'a> {
    /// For each row of a run, the nearest of them.
    fn nearest(
        &mut self,
        remote: &RemoteRows<'a>,
        (run, block): (&[Row], &Block<'a>),
        k: usize,
    ) -> Result<Neighbors> {
        if self.blocks.is_empty() {
            return Neighbors::empty(run.len(), k);
        }
        let join = Join::new(
            remote,
            Question::Nearest {
                k,
                side: Side::Any,
                strategy: Strategy::Exact,
            },
        );
        for members in &self.blocks[self.opened.len()..] {
            self.opened
                .extend(join.open((members, &[]), |_| (NO_QUERY, true))?);
        }
        // Few blocks would leave workers idle, so the run is shared out too.
        let n_threads = remote.link.n_threads;
        let n_shares = if self.blocks.len() < 4 * n_threads {
            n_threads.div_ceil(self.blocks.len()).max(2).min(n_threads)
        } else {
            1
        };
        let turns: FxHashMap<Row, u32> = run.iter().copied().zip(0..).collect();
        let mut blocks = self.opened.clone();
        for share in 0..n_shares {
            let turn =
                |row: Row| Some(turns[&row]).filter(|&turn| turn as usize % n_shares == share);
            blocks.extend(join.open((block, &[]), |row| (turn(row).unwrap_or(NO_QUERY), false))?);
        }
        lists(&join, blocks, (run.len(), k))
    }

    /// Goes through a run on the client, and returns the rows that joined. `earlier` holds each
    /// row's nearest among the members so far.
    fn visit(
        &mut self,
        remote: &RemoteRows<'a>,
        (run, block): (&[Row], &Block<'a>),
        cells: impl FnOnce() -> Result<Table>,
        earlier: &[Neighbor],
        admit: &mut Admit<'_>,
    ) -> Result<Vec<Row>> {
        let mut visit = Visit {
            remote,
            earlier: self,
            table: cells()?,
            row_refs: row_refs(&block.rows, &remote.labels),
            admitted: Vec::new(),
        };
        visit.go_through(run, earlier, admit)?;
        let joined = visit.admitted.iter().map(|row_ref| row_ref.row).collect();
        visit.store_admitted(block).map(|()| joined)
    }
}

/// One run, on the client.
struct Visit<'v, 'a> {
    remote: &'v RemoteRows<'a>,
    earlier: &'v mut EarlierMembers<'a>,
    table: Table,
    row_refs: Vec<RowRef>,
    admitted: Vec<RowRef>,
}

impl<'a> Visit<'_, 'a> {
    fn go_through(
        &mut self,
        run: &[Row],
        earlier: &[Neighbor],
        admit: &mut Admit<'_>,
    ) -> Result<()> {
        let link = &self.remote.link;
        let (tables, row_refs) = (
            std::slice::from_ref(&self.table),
            std::slice::from_ref(&self.row_refs),
        );
        let gathered = Gathered::new(&link.geometry, tables, row_refs, &link.context.exact())?;
        let mut by_local = self.row_refs.clone();
        by_local.sort_unstable_by_key(|row_ref| row_ref.row);
        let order: Vec<Row> = run.iter().map(|&row| gathered.local(row)).collect();
        let mut places = vec![Neighbor::NONE; earlier.len() / run.len()];
        let mut earlier = earlier.chunks_exact(places.len());
        let everyone = OnceCell::new();
        let mut members = LazyMembers {
            visit: self,
            everyone: &everyone,
            index: None,
            n_indexed: 0,
            failure: None,
        };
        gathered
            .engine
            .grow(&[], &order, places.len(), &mut |local, recent, _| {
                let row_ref = by_local[local as usize];
                earlier
                    .next()
                    .inspect(|known| places.copy_from_slice(known));
                for &member in recent {
                    let row = gathered.global(member.row);
                    Neighbor { row, ..member }.offer_to(&mut places);
                }
                let joins = admit(row_ref.row, Neighbor::found(&places), &mut members);
                members.visit.admitted.extend(joins.then_some(row_ref));
                joins
            })?;
        members.failure.map_or(Ok(()), Err)
    }

    /// An engine over the earlier members and this run, and those members' numbers in it.
    fn gather_everyone(&mut self) -> Result<(Gathered, Vec<Row>)> {
        let link = &self.remote.link;
        let mut cells_here = self.earlier.cells_here.take().unwrap_or_default();
        if cells_here.tables.is_empty() {
            for block in &self.earlier.blocks {
                cells_here.tables.push(link.download(block)?()?);
                cells_here
                    .row_refs
                    .push(row_refs(&block.rows, &self.remote.labels));
            }
        }
        cells_here.tables.push(self.table.clone());
        cells_here.row_refs.push(self.row_refs.clone());
        let gathered = Gathered::new(
            &link.geometry,
            &cells_here.tables,
            &cells_here.row_refs,
            &link.context,
        )?;
        cells_here.tables.pop();
        cells_here.row_refs.pop();
        let members = gathered.locals(cells_here.row_refs.iter().flatten());
        self.earlier.cells_here = Some(cells_here);
        Ok((gathered, members))
    }

    /// Adds the rows admitted to the earlier members.
    fn store_admitted(self, run: &Block<'a>) -> Result<()> {
        let (link, blocks) = (&self.remote.link, &mut self.earlier.blocks);
        let mut positions: Vec<u32> = self
            .admitted
            .iter()
            .map(|row_ref| row_ref.position)
            .collect();
        if positions.is_empty() {
            return Ok(());
        }
        positions.sort_unstable();
        let newcomers = link.take(run, positions.clone())?;
        if let Some(cells_here) = &mut self.earlier.cells_here {
            cells_here.tables.push(self.table.take(&positions)?);
            cells_here
                .row_refs
                .push(row_refs(&newcomers.rows, &self.remote.labels));
        }
        // The last block may grow, and then needs a new ledger.
        self.earlier.opened.truncate(blocks.len().saturating_sub(1));
        link.append(blocks, newcomers)
    }
}

/// The members as a method sees them. They come to the client only if it asks about one.
struct LazyMembers<'m, 'v, 'a> {
    visit: &'m mut Visit<'v, 'a>,
    everyone: &'m OnceCell<Gathered>,
    index: Option<(&'m Gathered, Subset<'m>)>,
    /// How many of the rows admitted in this run are in the index.
    n_indexed: usize,
    failure: Option<Error>,
}

impl Members for LazyMembers<'_, '_, '_> {
    fn enemy_rdist(&mut self, member: Row, at_most: ReducedDistance) -> ReducedDistance {
        if self.index.is_none() && self.failure.is_none() {
            match self.visit.gather_everyone() {
                Err(error) => self.failure = Some(error),
                Ok((gathered, earlier)) => {
                    let gathered = self.everyone.get_or_init(|| gathered);
                    self.index = Some((gathered, Subset::new(&gathered.engine, &earlier, 1)));
                }
            }
        }
        let Some((gathered, index)) = &mut self.index else {
            return at_most;
        };
        for row_ref in &self.visit.admitted[self.n_indexed..] {
            index.insert(gathered.local(row_ref.row));
        }
        self.n_indexed = self.visit.admitted.len();
        let mut places = [Neighbor::NONE];
        index.nearest(gathered.local(member), Side::Enemy, &mut places);
        places[0].rdist
    }
}
