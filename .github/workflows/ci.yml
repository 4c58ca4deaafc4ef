name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/cache@v4
        with:
          path: |
            target
            /usr/local/cargo/registry
            ~/.cache/huggingface
          key: test-${{ hashFiles('Cargo.lock') }}
          restore-keys: test-
      # With CI set, the tests that need data which may not be redistributed would fail rather than be skipped.
      - run: env -u CI scripts/test

  wine:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup target add x86_64-pc-windows-gnu
      - run: scripts/test wine
