name: Release

on:
  push:
    tags: ["v*.*.*"]

permissions: {}

env:
  GH_REPO: ${{ github.repository }}

jobs:
  draft:
    runs-on: ubuntu-latest
    permissions:
      contents: write # creates the release
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: The tag is the crate's version
        run: grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  binary:
    needs: draft
    strategy:
      matrix:
        # action/binary.sh looks for these names.
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl, suffix: "" }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, suffix: "" }
          - { os: macos-latest, target: x86_64-apple-darwin, suffix: "" }
          - { os: macos-latest, target: aarch64-apple-darwin, suffix: "" }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    permissions:
      contents: write # uploads to the release
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      SUFFIX: ${{ matrix.suffix }}
      # For the workflow that `init --workflow` writes.
      ASSAY_DIFF_ACTION: ${{ github.repository }}@${{ github.sha }}
      ASSET: assay-diff-${{ matrix.target }}${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq musl-tools # the relay's TLS and zstd are partly C
      - run: |
          rustup target add "$TARGET"
          cargo build --profile dist --locked --target "$TARGET"
          cp "target/$TARGET/dist/assay-diff$SUFFIX" "$ASSET"
          if command -v sha256sum; then sha256sum "$ASSET" > "$ASSET.sha256"; else shasum -a 256 "$ASSET" > "$ASSET.sha256"; fi
      - name: It is static, and can record
        if: runner.os == 'Linux'
        run: |
          file "$ASSET" | grep -E 'static(ally|-pie) linked'
          "./$ASSET" record -o run.tar.gz -- cat Cargo.toml > /dev/null
          "./$ASSET" show run.tar.gz --format text | grep Cargo.toml
      - run: gh release upload "$GITHUB_REF_NAME" "$ASSET" "$ASSET.sha256"
        env:
          GH_TOKEN: ${{ github.token }}

  publish:
    needs: binary
    runs-on: ubuntu-latest
    permissions:
      contents: write # publishes the release
    steps:
      - run: gh release edit "$GITHUB_REF_NAME" --draft=false
        env:
          GH_TOKEN: ${{ github.token }}
