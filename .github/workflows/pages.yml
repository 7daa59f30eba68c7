name: Publish the playground

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read
  pages: write
  id-token: write

concurrency: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/cache@v5
        with:
          path: ~/.cache/tickbench
          key: tools-${{ hashFiles('crates/command/installer/src/*.rs', 'crates/dev/site/src/*.rs') }}
      - run: cargo xtask build
      # To publish a suite of your own, name it after `export`.
      - run: target/release/tickbench export --compiler --native --out target/pages
      - uses: actions/upload-pages-artifact@v5
        with:
          path: target/pages
      - id: deployment
        uses: actions/deploy-pages@v5
