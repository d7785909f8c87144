# A tag such as v0.1.0 builds the archives, the wheels and the sdist, and attaches them to a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    # An old C library, so that the wheel's module loads on old systems.
    container: ${{ matrix.container }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, container: quay.io/pypa/manylinux_2_28_x86_64 }
          - { os: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64 }
          - { os: macos-15 }
          - { os: macos-15-intel }
          - { os: windows-2025 }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Set up the container
        if: matrix.container
        run: |
          dnf install --assumeyes glibc-static
          curl --proto =https --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          printf '%s\n' "$HOME/.cargo/bin" /opt/python/cp310-cp310/bin >> "$GITHUB_PATH"
      - uses: actions/setup-python@v6
        if: ${{ !matrix.container }}
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Build and try the archive
        run: |
          mkdir unpacked
          tar -C unpacked --strip-components 1 -xzf "$(scripts/package)"
          test "$(unpacked/mcall example add a=5 b=3)" = 8
          unpacked/mcall daemon stop
          if [[ "$GITHUB_REF_TYPE" == tag ]]; then
            test "$(unpacked/mcall --version)" = "mcall ${GITHUB_REF_NAME#v}"
          fi
      - name: Build and try the wheel
        run: |
          python -m pip install build
          python -m build --wheel -C maturin.build-args="--compatibility pypi"
          python -m pip install dist/*.whl
          MCP_NO_DAEMON=1 python examples/first_calls.py
      - name: Build the sdist
        if: matrix.os == 'ubuntu-24.04'
        run: python -m build --sdist && cp scripts/install.sh dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/*
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
