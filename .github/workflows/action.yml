name: Action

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
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false

      - name: An unchanged agent passes
        uses: ./ # zizmor: ignore[self-repository] actionlint knows only this form
        with:
          base: testdata/demo/base
          head: testdata/demo/base

      - name: The demo's head has new capabilities
        id: changed
        uses: ./ # zizmor: ignore[self-repository] actionlint knows only this form
        with:
          base: testdata/demo/base
          head: testdata/demo/head
          diff-file: diff.json
          fail: false

      - name: The gate found them
        shell: bash
        env:
          VERDICT: ${{ steps.changed.outputs.verdict }}
          FINDINGS: ${{ steps.changed.outputs.findings }}
        run: |
          test "$VERDICT $FINDINGS" = "fail 3"
          cmp diff.json testdata/demo/expected.json
