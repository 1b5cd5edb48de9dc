name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Check that Cargo.toml names this version and this repository, as cargo-binstall needs
        run: |
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          grep -Fx "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" Cargo.toml
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: cargo test --locked --test platform
      - run: scripts/build-release
      - run: scripts/check-release
        if: runner.os != 'Windows'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/archives
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: archives
          merge-multiple: true
      - name: Make a draft of the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          address=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME
          sed "s|^release=\$|release=$address|" scripts/install.sh > archives/install.sh
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md archives/*
