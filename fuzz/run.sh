#!/bin/sh
# Fuzzes the crate's API on stable Rust. Arguments go to libFuzzer: fuzz/run.sh -max_total_time=600
set -e
cd "$(dirname "$0")"
mkdir -p corpus
export RUSTFLAGS="--cfg fuzzing -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
-Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table"
# Naming the target keeps those flags away from build scripts.
exec cargo run --release --target "$(rustc --print host-tuple)" -- \
    -timeout=60 -malloc_limit_mb=512 -max_len=512 -len_control=0 -print_final_stats=1 "$@" corpus
