# On a tag such as v0.2.0, publishes the static x86-64 and arm64 archives with their checksums.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Check that the tag is the crate's version
        run: test "$GITHUB_REF_NAME" = "v$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].version')"
      - name: Test
        run: cargo test --locked
      - name: Build
        run: SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) scripts/release dist
      - name: Check that the program is static
        run: file dist/kubekiln | grep -E 'static-pie linked|statically linked'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/kubekiln-*.tar.gz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum kubekiln-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --title "kubekiln ${GITHUB_REF_NAME#v}" \
            --notes "Read [the changelog]($GITHUB_SERVER_URL/$GH_REPO/blob/$GITHUB_REF_NAME/CHANGELOG.md) before you upgrade." \
            kubekiln-*.tar.gz SHA256SUMS
