name: test

on: [push, pull_request]

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
      - run: rustup default 1.95
      - uses: Swatinem/rust-cache@v2

      - if: runner.os == 'Linux'
        run: scripts/test && scripts/test-features target/testing/lodscope

      # These draw with whichever adapter the runner has, which on Windows is WARP.
      - if: runner.os != 'Linux'
        run: npm ci --prefix tests/node --ignore-scripts
      - if: runner.os != 'Linux'
        run: cargo test --profile testing --locked --no-fail-fast
