//! The workers' end of the link.

use super::job::{Inputs, Job, VERSION, decode, encode, garbled};
use super::{
    approximate, block, closest, copies, fuzzy_rough, join_jobs, label_errors, near_duplicates,
    parts, representatives, space, statistics,
};
use crate::{Context, Error, Geometry, Result, Table};

/// Answers a request that a [`Distributed`](super::Distributed) of this version submitted. Its
/// inputs are split, in their order, into `blocks` and `replies`.
pub fn serve(
    request: &[u8],
    blocks: Vec<Table>,
    replies: &[&[u8]],
    context: &Context,
) -> Result<Vec<u8>> {
    let (version, rest): (&str, _) = postcard::take_from_bytes(request).map_err(garbled)?;
    if version != VERSION {
        return Err(Error::Execution(format!(
            "the client has isel_rs {version} and a worker has {VERSION}; install the same on both"
        )));
    }
    let ((name, geometry), job): ((&str, Geometry), _) =
        postcard::take_from_bytes(rest).map_err(garbled)?;
    let answer = match name {
        statistics::Extents::NAME => answer::<statistics::Extents>,
        statistics::Sums::NAME => answer::<statistics::Sums>,
        statistics::Categories::NAME => answer::<statistics::Categories>,
        space::Locate::NAME => answer::<space::Locate>,
        block::Download::NAME => answer::<block::Download>,
        join_jobs::Within::NAME => answer::<join_jobs::Within>,
        join_jobs::Across::NAME => answer::<join_jobs::Across>,
        join_jobs::Merge::NAME => answer::<join_jobs::Merge>,
        join_jobs::Done::NAME => answer::<join_jobs::Done>,
        join_jobs::LargestLimit::NAME => answer::<join_jobs::LargestLimit>,
        approximate::TryOut::NAME => answer::<approximate::TryOut>,
        approximate::Homes::NAME => answer::<approximate::Homes>,
        representatives::GroupSums::NAME => answer::<representatives::GroupSums>,
        representatives::NearestToMeans::NAME => answer::<representatives::NearestToMeans>,
        representatives::DistanceSums::NAME => answer::<representatives::DistanceSums>,
        fuzzy_rough::Denominators::NAME => answer::<fuzzy_rough::Denominators>,
        fuzzy_rough::Critical::NAME => answer::<fuzzy_rough::Critical>,
        fuzzy_rough::Gains::NAME => answer::<fuzzy_rough::Gains>,
        statistics::Contents::NAME => answer::<statistics::Contents>,
        copies::FirstCopies::NAME => answer::<copies::FirstCopies>,
        closest::Closest::NAME => answer::<closest::Closest>,
        near_duplicates::Visit::NAME => answer::<near_duplicates::Visit>,
        label_errors::Judging::NAME => answer::<label_errors::Judging>,
        parts::MethodJob::NAME => answer::<parts::MethodJob>,
        _ => return Err(Error::Malformed("request: its job is unknown")),
    };
    let inputs = Inputs {
        geometry,
        blocks,
        replies,
        context,
    };
    context.install(|| answer(job, inputs))
}

fn answer<J: Job>(job: &[u8], inputs: Inputs<'_>) -> Result<Vec<u8>> {
    encode(&decode::<J>(job)?.run(inputs)?)
}
