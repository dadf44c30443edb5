# Builds the wheels and the source distribution, tries each wheel on its own platform, and attaches
# them to a draft release when a version is tagged.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: rustup default stable
      - name: Build, as scripts/build-dist does
        run: |
          python -m pip install "pip>=25.1"
          python -m pip install --group dist
          if [ "$RUNNER_OS" = Linux ]; then set -- --zig --compatibility manylinux2014; fi
          maturin build --locked --release --strip --out dist "$@"
      - name: Run the main job, and compare every method with the reference
        run: |
          python -m pip install "$(echo dist/*.whl)[cli]" --group test
          isel select --example digits --size 10% --holdout 25% -o kept.csv
          python -m pytest tests/python/test_equals_reference.py tests/python/test_determinism.py
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: pipx run maturin sdist --out dist
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: [wheel, sdist]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
