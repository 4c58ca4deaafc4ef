name: Packages

on:
  push:
    branches: [main]
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  # On the oldest supported Debian, so that the package runs on the later ones too.
  linux:
    strategy:
      fail-fast: false
      matrix:
        way: [deb, cargo, headless]
    runs-on: ubuntu-latest
    container:
      image: rust:1.95-bookworm
      # To make and enter the bare system that each is installed into.
      options: --privileged
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
        with:
          # Cargo cannot install from a shallow clone.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # For the CUDA compiler.
      - if: matrix.way == 'deb'
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: scripts/check-install --cuda ${{ matrix.way }}
      - if: matrix.way == 'deb'
        uses: actions/upload-artifact@v4
        with:
          name: interval-linux
          path: target/release/bundle/deb/*.deb
          if-no-files-found: error

  macos:
    runs-on: macos-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup default 1.95
      - run: scripts/package --features metal
      - name: Draft with the bundle, offline
        env:
          HF_HUB_OFFLINE: 1
          INTERVAL_DATA_DIR: ${{ runner.temp }}/data
        run: |
          bundle=target/release/bundle/macos/Interval.app
          codesign --verify --strict $bundle
          $bundle/Contents/MacOS/app demo --no-window
          $bundle/Contents/MacOS/app draft SYN-DEMO-1-4
          $bundle/Contents/MacOS/app doctor
      - uses: actions/upload-artifact@v4
        with:
          name: interval-macos
          path: target/release/bundle/dmg/*.dmg
          if-no-files-found: error

  windows:
    runs-on: windows-2022
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup default 1.95
      # The TLS library has assembly.
      - uses: ilammy/setup-nasm@v1
      - uses: ilammy/msvc-dev-cmd@v1
      # Git Bash has a `link` of its own, which would be taken for Microsoft's linker.
      - run: rm /usr/bin/link
      - uses: Jimver/cuda-toolkit@v0.2.29
        with:
          cuda: 13.0.2
          method: network
          # The licence comes with the documentation.
          sub-packages: >-
            ["nvcc", "crt", "nvvm", "cudart", "cublas", "cublas_dev", "curand", "curand_dev", "nvrtc", "nvrtc_dev", "thrust",
            "documentation"]
      - run: scripts/package --cuda
      - name: Install, and draft offline
        shell: pwsh
        env:
          HF_HUB_OFFLINE: 1
          INTERVAL_DATA_DIR: ${{ runner.temp }}\data
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          $installed = "$env:RUNNER_TEMP\Interval"
          Start-Process (Get-Item target\release\bundle\nsis\*.exe) -Wait -ArgumentList '/S', '/CurrentUser', "/D=$installed"
          & "$installed\app.exe" demo --no-window
          & "$installed\app.exe" draft SYN-DEMO-1-4
          & "$installed\app.exe" doctor
      - uses: actions/upload-artifact@v4
        with:
          name: interval-windows
          path: target/release/bundle/nsis/*.exe
          if-no-files-found: error
