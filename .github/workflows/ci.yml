name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  # The README's test command, which needs nothing but Rust.
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: cargo test --locked

  oldest-rust:
    runs-on: ubuntu-latest
    container: rust:1.89-bookworm
    steps:
      - uses: actions/checkout@v5
      - run: cargo check --locked --all-targets

  # The image is Debian, whose packages the script installs.
  everything:
    runs-on: ubuntu-latest
    container: rust:1-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: apt-get update -qq && apt-get install -y -qq python3-venv && rustup component add clippy rustfmt
      - run: .ci/run
