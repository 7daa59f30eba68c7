name: Release

on:
  push:
    tags: ["v*"]
  # Builds the archives without publishing them.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A fixed Ubuntu, since its C library is the oldest that the command then runs with.
        system: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v6
      - run: cargo xtask package
      - run: target/release/tickbench run --filter ^dead --test
        shell: bash
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.system }}
          path: target/package/*.tar.gz
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes ./*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
