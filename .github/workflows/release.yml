name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      matrix:
        # An old Ubuntu, so that the executable asks for an old C library.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95

      - if: runner.os == 'Windows'
        name: Fetch DXC, and link the C runtime statically
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release download v1.8.2502 --repo microsoft/DirectXShaderCompiler --pattern 'dxc_*.zip' --output dxc.zip
          7z x -odxc dxc.zip
          {
            echo "DXC_LIBRARY=$PWD/dxc/bin/x64/dxcompiler.dll"
            echo "DXC_LICENSE=$PWD/dxc/LICENSE-LLVM.txt"
            echo "RUSTFLAGS=-C target-feature=+crt-static"
          } >>"$GITHUB_ENV"

      - run: cargo build --release --locked
      - run: scripts/package dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ runner.os }}
          path: dist/*

  publish:
    if: startsWith(github.ref, 'refs/tags/')
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --title "lodscope $GITHUB_REF_NAME" --notes ""
