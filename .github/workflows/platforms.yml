name: Platforms

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  demo:
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-2025, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo build --locked
      - run: target/debug/wend doctor
      - run: target/debug/wend demo | tee orders.csv && grep -q '^R-1001,' orders.csv
      - run: target/debug/wend -s trial open 'data:text/html,<button>Go</button>' && target/debug/wend -s trial close
