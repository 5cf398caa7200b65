name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  addon:
    name: Addon (${{ matrix.platform }})
    strategy:
      matrix:
        include:
          - { platform: win32-x64-msvc, os: windows-latest }
          - { platform: win32-arm64-msvc, os: windows-11-arm }
          - { platform: darwin-x64, os: macos-15-intel }
          - { platform: darwin-arm64, os: macos-latest }
          # The addon needs the C library of the system that built it, or a newer one.
          - { platform: linux-x64-gnu, os: ubuntu-22.04 }
          - { platform: linux-arm64-gnu, os: ubuntu-22.04-arm }
    runs-on: ${{ matrix.os }}
    env:
      # So that users need no Visual C++ redistributable.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      CARGO_TARGET_AARCH64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: rustup toolchain install 1.95.0 --profile minimal
      - run: rustup default 1.95.0
      - run: npm run build
      - run: node bin/dsh-safekeep.js explain "git status"
      - uses: actions/upload-artifact@v4
        with:
          name: bindings-${{ matrix.platform }}
          path: native/dsh-safekeep.${{ matrix.platform }}.node
          if-no-files-found: error

  publish:
    needs: addon
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          path: artifacts
          merge-multiple: true
      - run: npm ci --ignore-scripts
      - name: Bundle the client, and keep packing from building again
        run: node scripts/build-client.js && npm pkg delete scripts.prepare
      - name: Pack one tarball with every addon, for offline installs
        run: |
          cp artifacts/*.node native/
          mkdir offline && npm pack --pack-destination offline
          rm native/*.node
      - name: Lay out the per-platform packages
        run: npx napi create-npm-dirs && npx napi artifacts && rm -f ./*.node
      - uses: actions/upload-artifact@v4
        with:
          name: offline-tarball
          path: offline/*.tgz
      - name: Publish
        if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          npx napi pre-publish --tag-style npm --no-gh-release
          npm publish
          gh release create "$GITHUB_REF_NAME" offline/*.tgz --generate-notes
