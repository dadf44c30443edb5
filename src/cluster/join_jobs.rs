//! The jobs of a join. Their replies stay on the workers, except for those of [`LargestLimit`] and [`Done`].

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::job::{Inputs, Job, decode, encode};
use super::ledger::{ASKS, JobBlock, Ledger, LedgerView, OFFERED, Question, RowInfo, Strategy};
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
    pub info: RowInfo,
}

impl Job for Within {
    const NAME: &'static str = "searching within blocks";
    type Reply = Ledger;

    fn run(self, inputs: Inputs<'_>) -> Result<Ledger> {
        let Self { question, mut info } = self;
        let with_role = |role: u8| -> Vec<Row> {
            (0..)
                .zip(&info.roles)
                .filter_map(|(at, own)| (own & role != 0).then_some(at))
                .collect()
        };
        let (queries, among) = (with_role(ASKS), with_role(OFFERED));
        if let Question::Nearest {
            strategy: Strategy::Probe(_),
            ..
        } = question
        {
            let probing = probing_in(&inputs)?;
            let roles = Roles::of(&probing, &queries, &among);
            (info.homes, info.probes) = probing.route(&inputs.points()?, roles, inputs.context)?;
        }
        let n_answers = if queries.is_empty() {
            0
        } else {
            info.roles.len()
        };
        let mut ledger = Ledger {
            info: encode(&info)?,
            answers: question.blank(n_answers)?,
        };
        if !queries.is_empty() && !among.is_empty() {
            let limits = question.limits(&info, &ledger.answers)?;
            let [updates, _] = search(inputs, vec![JobBlock { info, limits }], question)?;
            question.merge(&mut ledger.answers, &updates)?;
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
            let info = decode(ledger.info)?;
            Ok::<_, Error>(JobBlock {
                limits: self.0.limits(&info, ledger.answers)?,
                info,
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
        let LedgerView { info, answers } = decode(reply(&inputs, 0)?)?;
        let mut answers = answers.to_vec();
        for (at, is_second) in (1..).zip(self.is_second) {
            let updates: [&[u8]; 2] = decode(reply(&inputs, at)?)?;
            self.question
                .merge(&mut answers, updates[usize::from(is_second)])?;
        }
        Ok(Ledger {
            info: info.to_vec(),
            answers,
        })
    }
}

/// Tells the client a ledger's largest limit, which shows it the blocks that can still matter.
#[derive(Serialize, Deserialize)]
pub(super) struct LargestLimit(pub Question);

impl Job for LargestLimit {
    const NAME: &'static str = "searching blocks";
    type Reply = ReducedDistance;

    fn run(self, inputs: Inputs<'_>) -> Result<ReducedDistance> {
        let ledger: LedgerView<'_> = decode(reply(&inputs, 0)?)?;
        let limits = self.0.limits(&decode(ledger.info)?, ledger.answers)?;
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
