name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    name: Linters and all tests (Linux)
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install 1.95.0 --component clippy,rustfmt && rustup default 1.95.0
      - uses: Swatinem/rust-cache@v2
      - run: sudo apt-get update && sudo apt-get install -y bubblewrap
      - run: npm test

  # The host tests script bash commands, so elsewhere the Rust tests and the command line stand for them.
  other-systems:
    name: Rust and command-line tests (${{ matrix.os }})
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install 1.95.0 --component clippy
      - run: rustup default 1.95.0
      - uses: Swatinem/rust-cache@v2
      - run: cargo clippy --locked --all-targets -- --deny warnings
      - run: cargo test --locked
      - run: node scripts/build.js --debug
      - run: node scripts/with-host.js scripts/test-host.js "tests/cli/*.test.js"
