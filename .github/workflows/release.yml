name: Release

on:
  push:
    tags: ["v*"]
  # Builds and checks the packages without publishing them.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    # The others' release waits for this job to end.
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - name: Check that installers will look for this release where it is
        if: github.ref_type == 'tag'
        run: |
          for line in "version = \"${GITHUB_REF_NAME#v}\"" "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\""; do
            grep -qF "$line" Cargo.toml || { echo "::error::Cargo.toml must say $line"; exit 1; }
          done
      - run: cargo xtask check-install
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: |
            target/package/*.tar.gz
            target/package/npm/*.tgz
          if-no-files-found: error

  # Both of these publish the systems that passed. Running a failed build again then adds its system.
  github:
    if: ${{ !cancelled() && github.ref_type == 'tag' }}
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: |
          if gh release view "$GITHUB_REF_NAME"; then
            gh release upload "$GITHUB_REF_NAME" --clobber ./*.tar.gz
          else
            gh release create "$GITHUB_REF_NAME" --generate-notes ./*.tar.gz
          fi

  npm:
    if: ${{ !cancelled() && github.ref_type == 'tag' }}
    needs: build
    runs-on: ubuntu-latest
    steps:
      # Each system has packed the launcher, so each gets a folder of its own.
      - uses: actions/download-artifact@v8
        with:
          path: built
      - name: Publish the systems' packages, and then the launcher that needs them
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          shopt -s globstar failglob
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          version=${GITHUB_REF_NAME#v}
          launchers=(./built/**/"tickbench-$version.tgz")
          status=0
          for tarball in ./built/**/tickbench-*-*-"$version.tgz" "${launchers[0]}"; do
            name=$(tar -xzOf "$tarball" package/package.json | jq -r .name)
            npm view "$name@$version" version || npm publish "$tarball" --access public || status=1
          done
          exit "$status"
