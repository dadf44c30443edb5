//! A subset's value, kept up to date as rows join and leave.
//!
//! Each probe is answered by its nearest member, and is worth nothing if no member reaches it. So
//! the value is exact while every probe is reached, and too low otherwise.

use std::collections::BTreeSet;

use super::problem::Problem;
use super::reach::{Link, Reach};
use crate::Result;
use crate::data::{Class, Row};
use crate::model::teacher::PackedNeighbor;
use crate::neighbors::Search;

/// A subset and its value.
#[derive(Clone, Debug)]
pub(super) struct ScoredSubset {
    pub members: Vec<Row>,
    pub value: i64,
}

/// A probe's nearest member, and what it and the second nearest are worth there.
#[derive(Clone, Copy)]
struct Answer {
    first: PackedNeighbor,
    first_value: u32,
    second_value: u32,
}

/// What would be lost without a member, and the member.
type Priced = (i64, Row);

pub(super) struct Cover<'a> {
    problem: &'a Problem<'a>,
    classes: &'a [Class],
    reach: &'a Reach,
    /// For each probe, the members that reach it, nearest first.
    reached_by: Vec<Vec<PackedNeighbor>>,
    answers: Vec<Answer>,
    /// Each probe's second nearest member. Most links are dismissed by this alone.
    seconds: Vec<PackedNeighbor>,
    value: i64,
    size: usize,
    /// False for a fixed row, so that it is never listed to leave.
    is_member: Vec<bool>,
    /// For each row, what would be lost without it.
    losses: Vec<i64>,
    by_loss: ByLoss,
    /// For each member, how its loss would change if the row on trial joined.
    reliefs: SparseSums,
    hits: Vec<Link>,
}

/// The members by their losses, as last settled.
struct ByLoss {
    by_class: Vec<BTreeSet<Priced>>,
    /// The cheapest member of each class that has more than its least.
    spare: BTreeSet<Priced>,
    listed: Vec<Option<i64>>,
    stale: SparseSums,
}

/// Amounts for a few of many rows.
struct SparseSums {
    amounts: Vec<Option<i64>>,
    rows: Vec<Row>,
}

impl SparseSums {
    fn new(n_rows: usize) -> Self {
        Self {
            amounts: vec![None; n_rows],
            rows: Vec::new(),
        }
    }

    /// Ignores the row of [`PackedNeighbor::NONE`].
    #[inline(always)]
    fn add(&mut self, row: Row, amount: i64) {
        match self.amounts.get_mut(row as usize) {
            Some(Some(sum)) => *sum += amount,
            Some(empty) => {
                *empty = Some(amount);
                self.rows.push(row);
            }
            None => {}
        }
    }

    fn pop(&mut self) -> Option<(Row, i64)> {
        let row = self.rows.pop()?;
        Some((row, self.amounts[row as usize].take()?))
    }
}

impl<'a> Cover<'a> {
    pub fn new(problem: &'a Problem<'a>, reach: &'a Reach, members: &[Row]) -> Self {
        let (labels, n_probes) = (problem.engine.labels(), problem.probes.len());
        let n = labels.n_rows();
        let unanswered = Answer {
            first: PackedNeighbor::NONE,
            first_value: 0,
            second_value: 0,
        };
        let mut cover = Self {
            problem,
            classes: labels.classes(),
            reach,
            reached_by: (0..n_probes).map(|_| Vec::with_capacity(12)).collect(),
            answers: vec![unanswered; n_probes],
            seconds: vec![PackedNeighbor::NONE; n_probes],
            value: 0,
            size: members.len(),
            is_member: vec![false; n],
            losses: vec![0; n],
            by_loss: ByLoss {
                by_class: vec![BTreeSet::new(); labels.n_classes()],
                spare: BTreeSet::new(),
                listed: vec![None; n],
                stale: SparseSums::new(n),
            },
            reliefs: SparseSums::new(n),
            hits: vec![Link::default(); n_probes + 1],
        };
        for &row in members {
            cover.is_member[row as usize] = true;
            cover.by_loss.stale.add(row, 0);
        }
        for row in problem.with_fixed(members) {
            for link in reach.of(row) {
                cover.reached_by[link.probe as usize].push(link.neighbor(row));
            }
        }
        for probe in 0..n_probes {
            cover.reached_by[probe].sort_unstable();
            cover.answer(probe as u32);
        }
        cover.settle();
        cover
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn found(&self) -> ScoredSubset {
        let rows = (0..).zip(&self.is_member).filter(|&(_, &is)| is);
        ScoredSubset {
            members: rows.map(|(row, _)| row).collect(),
            value: self.value,
        }
    }

    /// What a member is typically worth.
    pub fn median_loss(&self) -> i64 {
        let mut losses: Vec<i64> = self
            .by_loss
            .by_class
            .iter()
            .flatten()
            .map(|m| m.0)
            .collect();
        if losses.is_empty() {
            return 0;
        }
        *losses.select_nth_unstable(self.size / 2).1
    }

    /// Removes the cheapest members while they are worth less than `price`, down to `fewest`.
    pub fn shed(&mut self, price: i64, fewest: usize) {
        while self.size > fewest
            && let Some(&(loss, row)) = self.by_loss.spare.first()
            && loss < price
        {
            self.toggle(row);
            self.settle();
        }
    }

    /// Offers each candidate a place: a new one at `price`, or a member's. Sheds as it goes, keeps
    /// the size within `fewest..=most`, and returns the number of moves.
    pub fn sweep(&mut self, price: i64, fewest: usize, most: usize) -> Result<usize> {
        let mut moves = 0;
        self.shed(price, fewest);
        for &row in &self.reach.candidates {
            if self.is_member[row as usize] {
                continue;
            }
            self.problem.engine.context().check()?;
            let gain = self.trial(row);
            let new_place = (self.size < most).then_some((price, None));
            let old_place = self
                .cheapest_place(row)
                .map(|(loss, member)| (loss, Some(member)));
            if let Some((cost, leaver)) = new_place.into_iter().chain(old_place).min()
                && gain > cost
            {
                self.toggle(row);
                if let Some(leaver) = leaver {
                    self.toggle(leaver);
                }
                self.settle();
                self.shed(price, fewest);
                moves += 1;
            }
        }
        Ok(moves)
    }

    /// What would be gained if `row` joined. Leaves its effect on the losses in `reliefs`.
    fn trial(&mut self, row: Row) -> i64 {
        let mut n_hits = 0;
        for &link in self.reach.of(row) {
            // Free of branches, since the outcome is all but random.
            self.hits[n_hits] = link;
            n_hits += usize::from(link.neighbor(row) < self.seconds[link.probe as usize]);
        }
        let (class, mut gain) = (self.classes[row as usize], 0);
        for link in &self.hits[..n_hits] {
            let answer = self.answers[link.probe as usize];
            let value = i64::from(self.problem.values.of(class, link.probe));
            let change = value - i64::from(answer.first_value);
            let won = change * i64::from(link.neighbor(row) < answer.first);
            gain += won;
            self.reliefs.add(
                answer.first.row(),
                value - won - i64::from(answer.second_value),
            );
        }
        gain
    }

    /// The member that could best make way for the row on trial, and its loss then.
    fn cheapest_place(&mut self, row: Row) -> Option<Priced> {
        let (class, by_loss) = (self.classes[row as usize], &self.by_loss);
        let unaffected = |&&(_, member): &&Priced| self.reliefs.amounts[member as usize].is_none();
        let lists = [&by_loss.spare, &by_loss.by_class[class as usize]];
        let mut best = lists
            .iter()
            .filter_map(|list| list.iter().find(unaffected))
            .min()
            .copied();
        while let Some((member, relief)) = self.reliefs.pop() {
            let place = (self.losses[member as usize] - relief, member);
            let own = self.classes[member as usize] as usize;
            if best.is_none_or(|best| place < best)
                && self.is_member[member as usize]
                && (own == class as usize
                    || by_loss.by_class[own].len() > self.problem.quota.least[own])
            {
                best = Some(place);
            }
        }
        best
    }

    /// Adds a candidate, or removes a member.
    fn toggle(&mut self, row: Row) {
        let joins = !self.is_member[row as usize];
        self.is_member[row as usize] = joins;
        self.size = if joins { self.size + 1 } else { self.size - 1 };
        self.by_loss.stale.add(row, 0);
        for link in self.reach.of(row) {
            let (neighbor, members) = (
                link.neighbor(row),
                &mut self.reached_by[link.probe as usize],
            );
            let at = members.iter().filter(|&&other| other < neighbor).count();
            if joins {
                members.insert(at, neighbor);
            } else {
                members.remove(at);
            }
            if at < 2 {
                self.answer(link.probe);
            }
        }
    }

    /// Brings a probe's answer up to date with the members that reach it.
    #[inline]
    fn answer(&mut self, probe: u32) {
        let place = |at: usize| {
            self.reached_by[probe as usize]
                .get(at)
                .map_or((PackedNeighbor::NONE, 0), |&neighbor| {
                    (
                        neighbor,
                        self.problem
                            .values
                            .of(self.classes[neighbor.row() as usize], probe),
                    )
                })
        };
        let ((first, first_value), (second, second_value)) = (place(0), place(1));
        let new = Answer {
            first,
            first_value,
            second_value,
        };
        let old = std::mem::replace(&mut self.answers[probe as usize], new);
        self.seconds[probe as usize] = second;
        for (answer, sign) in [(old, -1), (new, 1)] {
            let value = i64::from(answer.first_value);
            self.value += sign * value;
            let loss = value - i64::from(answer.second_value);
            self.by_loss.stale.add(answer.first.row(), sign * loss);
        }
    }

    /// Applies the changes in the losses, and ranks the members afresh.
    fn settle(&mut self) {
        let by_loss = &mut self.by_loss;
        while let Some((row, change)) = by_loss.stale.pop() {
            let (at, class) = (row as usize, self.classes[row as usize] as usize);
            self.losses[at] += change;
            let now = self.is_member[at].then_some(self.losses[at]);
            let before = std::mem::replace(&mut by_loss.listed[at], now);
            if before == now {
                continue;
            }
            let members = &mut by_loss.by_class[class];
            if let Some(cheapest) = members.first() {
                by_loss.spare.remove(cheapest);
            }
            if let Some(loss) = before {
                members.remove(&(loss, row));
            }
            members.extend(now.map(|loss| (loss, row)));
            if members.len() > self.problem.quota.least[class] {
                by_loss.spare.extend(members.first());
            }
        }
    }
}
