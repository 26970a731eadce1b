name: Test and release

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # The linters' findings depend on their versions, so these are Debian 12's, as for developers.
    container:
      image: debian:12
      options: --privileged # to mount a disk that a test fills
    timeout-minutes: 40
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2 # for the tools that Debian lacks
      - run: scripts/test # GitHub sets CI=true, so a skipped test fails.

  # The tarball, the .deb, the .rpm and the wheel.
  package:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --privileged # to mount /proc in the bare root
    timeout-minutes: 20
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
      - if: startsWith(github.ref, 'refs/tags/v')
        run: scripts/release "$GITHUB_REF_NAME"
      - if: ${{ !startsWith(github.ref, 'refs/tags/v') }}
        run: scripts/release --trial
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: |
            build-release/dist
            build-release/notes.md

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [test, package]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - run: >-
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file notes.md
          --title "waveprof ${GITHUB_REF_NAME#v}"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
