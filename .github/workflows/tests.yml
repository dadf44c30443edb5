# Runs the Rust and Python tests on Linux, macOS and Windows. The commands are those of ./test, which
# itself needs a POSIX environment. Tests that need the benchmark data are skipped.
name: Tests

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: rustup default stable
      - name: Rust tests
        run: |
          cargo test --locked --profile checked --features cluster --lib
          cargo test --locked --doc
          cargo run --locked --example embed
      - name: Install
        run: |
          python -m pip install "pip>=25.1"
          python -m pip install ".[all]" --group test
      - name: Python tests
        run: python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup
