//! The jobs of a join. Their replies stay on the workers, except for those of [`Report`] and [`Done`].

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::job::{Inputs, Job, decode, encode};
use super::ledger::{ASKS, JobBlock, Ledger, LedgerView, OFFERED, Question, Roster, Way};
use super::pairs::search;
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::neighbors::approximate::{Probing, Roles};
use crate::{Error, Result};

fn reply<'a>(inputs: &Inputs<'a>, at: usize) -> Result<&'a [u8]> {
    (inputs.replies.get(at).copied()).ok_or(Error::Malformed("request: it lacks an input"))
}

/// The outcome of a trial, which a job takes as its first reply.
pub(super) fn probing_in(inputs: &Inputs<'_>) -> Result<Probing> {
    decode::<Option<Probing>>(reply(inputs, 0)?)?
        .ok_or(Error::Malformed("request: it has no cells"))
}

/// Opens a block's ledger with what its queries find among its own rows. It takes the block if it
/// has anything to search or to route, and the [`Probing`] if there is one.
#[derive(Serialize, Deserialize)]
pub(super) struct Within {
    pub question: Question,
    pub roster: Roster,
}

impl Job for Within {
    const NAME: &'static str = "searching within blocks";
    type Reply = Ledger;

    fn run(self, inputs: Inputs<'_>) -> Result<Ledger> {
        let Self {
            question,
            mut roster,
        } = self;
        let with_role = |role: u8| -> Vec<Row> {
            (0..)
                .zip(&roster.roles)
                .filter_map(|(at, own)| (own & role != 0).then_some(at))
                .collect()
        };
        let (queries, among) = (with_role(ASKS), with_role(OFFERED));
        if let Question::Nearest {
            way: Way::Probe(_), ..
        } = question
        {
            let probing = probing_in(&inputs)?;
            let roles = Roles::of(&probing, &queries, &among);
            (roster.homes, roster.probes) =
                probing.route(&inputs.points()?, roles, inputs.context)?;
        }
        let n_answers = if queries.is_empty() {
            0
        } else {
            roster.roles.len()
        };
        let mut ledger = Ledger {
            roster: encode(&roster)?,
            answers: question.blank(n_answers)?,
        };
        if !queries.is_empty() && !among.is_empty() {
            let limits = question.limits(&roster, &ledger.answers)?;
            let [finds, _] = search(inputs, vec![JobBlock { roster, limits }], question)?;
            question.merge(&mut ledger.answers, &finds)?;
        }
        Ok(ledger)
    }
}

/// Takes two blocks and their ledgers, and finds what would improve each ledger.
#[derive(Serialize, Deserialize)]
pub(super) struct Across(pub Question);

impl Job for Across {
    const NAME: &'static str = "searching across blocks";
    type Reply = [ByteBuf; 2];

    fn run(self, inputs: Inputs<'_>) -> Result<Self::Reply> {
        let block = |at: usize| {
            let ledger: LedgerView<'_> = decode(reply(&inputs, at)?)?;
            let roster = decode(ledger.roster)?;
            Ok::<_, Error>(JobBlock {
                limits: self.0.limits(&roster, ledger.answers)?,
                roster,
            })
        };
        let blocks = vec![block(0)?, block(1)?];
        Ok(search(inputs, blocks, self.0)?.map(ByteBuf::from))
    }
}

/// Takes a ledger and replies of [`Across`], and makes the next ledger.
#[derive(Serialize, Deserialize)]
pub(super) struct Merge {
    pub question: Question,
    /// In each reply, whether this block was the second.
    pub is_second: Vec<bool>,
}

impl Job for Merge {
    const NAME: &'static str = "merging answers";
    type Reply = Ledger;

    fn run(self, inputs: Inputs<'_>) -> Result<Ledger> {
        let LedgerView { roster, answers } = decode(reply(&inputs, 0)?)?;
        let mut answers = answers.to_vec();
        for (at, is_second) in (1..).zip(self.is_second) {
            let finds: [&[u8]; 2] = decode(reply(&inputs, at)?)?;
            self.question
                .merge(&mut answers, finds[usize::from(is_second)])?;
        }
        Ok(Ledger {
            roster: roster.to_vec(),
            answers,
        })
    }
}

/// Tells the client a ledger's largest limit, which shows it the blocks that can still matter.
#[derive(Serialize, Deserialize)]
pub(super) struct Report(pub Question);

impl Job for Report {
    const NAME: &'static str = "searching blocks";
    type Reply = ReducedDistance;

    fn run(self, inputs: Inputs<'_>) -> Result<ReducedDistance> {
        let ledger: LedgerView<'_> = decode(reply(&inputs, 0)?)?;
        let limits = self.0.limits(&decode(ledger.roster)?, ledger.answers)?;
        Ok(limits.into_iter().max().unwrap_or_default())
    }
}

/// Ends once its input is made, which tells the client so without sending it.
#[derive(Serialize, Deserialize)]
pub(super) struct Done;

impl Job for Done {
    const NAME: &'static str = "waiting for a pair";
    type Reply = ();

    fn run(self, _: Inputs<'_>) -> Result<()> {
        Ok(())
    }
}
