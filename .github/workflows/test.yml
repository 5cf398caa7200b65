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

  other-systems:
    name: Rust and host tests (${{ matrix.os }})
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: macos-latest
            tests: "'tests/**/*.test.js'"
          # The other tests script bash, and DSH's shell on Windows is PowerShell.
          - os: windows-latest
            tests: "'tests/cli/*.test.js' 'tests/install/*.test.js' 'tests/host/{brain,fsx,preset}.test.js'"
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.95.0 --component clippy
      - run: rustup default 1.95.0
      - uses: Swatinem/rust-cache@v2
      - run: cargo clippy --locked --workspace --all-targets -- --deny warnings
      - run: cargo test --locked --workspace
      - name: The demo, which fails unless a refusal, the breaker and an undo leave the disk as they should
        if: ${{ !cancelled() }}
        run: node scripts/with-host.js demo/start.js --debug
      - name: Tests in DSH's own wheel
        if: ${{ !cancelled() }}
        run: node scripts/with-host.js scripts/test-host.js ${{ matrix.tests }}
