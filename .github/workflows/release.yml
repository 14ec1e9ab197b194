# A tag makes a draft release. A run by hand only builds the files.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: release-${{ github.ref }}

env:
  # So that the binary needs no Visual C++ runtime.
  CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static

jobs:
  archive:
    name: Archive for ${{ matrix.target }}
    strategy:
      matrix: &targets
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: pip install cargo-zigbuild==0.24.0 ziglang==0.17.1
      - uses: taiki-e/upload-rust-binary-action@f0d45ae91ee7b8ee928de7a9d04d893a08bcbec6 # v1.30.2
        with:
          bin: compaudit
          target: ${{ matrix.target }}
          build-tool: ${{ runner.os == 'Linux' && 'cargo-zigbuild' || 'cargo' }}
          locked: true
          include: README.md,LICENSE-APACHE,LICENSE-MIT
          tar: all # action.yml unpacks a tar on every system
          checksum: sha256
          dry-run: true # the last job uploads
      - name: Scan the sample stores
        shell: bash
        env:
          TARGET: ${{ matrix.target }}
        run: |
          tar -xzf "compaudit-$TARGET.tar.gz"
          ./compaudit scan testdata
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: archive-${{ matrix.target }}
          path: compaudit-${{ matrix.target }}.*
          if-no-files-found: error

  wheel:
    name: Wheel for ${{ matrix.target }}
    strategy:
      matrix: *targets
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@e83996d129638aa358a18fbd1dfb82f0b0fb5d3b # v1.51.0
        with:
          target: ${{ matrix.target }}
          # A static binary runs with either C library, so its wheel carries both tags.
          manylinux: musllinux_1_1
          args: --out dist ${{ runner.os == 'Linux' && '--compatibility 2_17' || '' }}
      - name: Scan the sample stores
        shell: bash
        run: pipx run --spec dist/*.whl compaudit scan testdata
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: wheel-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  sdist:
    name: Source distribution
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@e83996d129638aa358a18fbd1dfb82f0b0fb5d3b # v1.51.0
        with:
          command: sdist
          args: --out dist
      - name: Scan the sample stores
        run: pipx run --spec dist/*.tar.gz compaudit scan testdata
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: sdist
          path: dist
          if-no-files-found: error

  draft:
    name: Draft the release
    if: github.event_name == 'push'
    needs: [archive, wheel, sdist]
    runs-on: ubuntu-24.04
    permissions:
      contents: write # to create the release
    env:
      TAG: ${{ github.ref_name }}
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: dist
          merge-multiple: true
      - name: The tag names the version that was built
        run: ls "dist/compaudit-${TAG#v}.tar.gz"
      - run: gh release create "$TAG" dist/* --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
