//! Any call to the public API gives an error or a sound answer, whatever the instruction set.

#![no_main]

mod audit;
mod data;
mod distributed;
#[path = "../../../src/cluster/tests/inline.rs"]
mod inline;
mod query;
mod select;
mod settings;
mod stored;

use isel_rs::{Context, Result, Simd, Table, cluster};
use libfuzzer_sys::fuzz_target;

use data::Bytes;

type Call = fn(&mut Bytes, &Context) -> Result<()>;

const CALLS: [Call; 10] = [
    select::select,
    select::select,
    select::select,
    query::once,
    query::index,
    audit::duplicates,
    audit::labels,
    stored::classifier,
    stored::index,
    distributed::equals_one_machine,
];

fuzz_target!(|input: &[u8]| {
    let _ = call(&mut Bytes::new(input));
});

fn call(bytes: &mut Bytes) -> Result<()> {
    let mut context = Context::with_threads(1)?.using(bytes.pick(&Simd::available()));
    if bytes.below(4) == 3 {
        context = context.approximate(bytes.number())?;
    }
    let call = bytes.pick(&CALLS);
    context.install(|| call(bytes, &context))
}
