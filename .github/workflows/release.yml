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

  pack:
    name: Pack
    needs: addon
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Check that the tag names the package's version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node -p "require('./package.json').version")"
      - uses: actions/download-artifact@v4
        with:
          pattern: bindings-*
          path: artifacts
          merge-multiple: true
      - run: npm ci --ignore-scripts
      - name: Bundle the client, and keep packing from building again
        run: node scripts/build-client.js && npm pkg delete scripts.prepare
      # npm refuses a package with provenance unless it names the repository that built it.
      - name: Name this repository in the package
        run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - name: Pack one tarball with every addon, for offline installs
        run: |
          cp artifacts/*.node native/
          mkdir offline && npm pack --pack-destination offline
          rm native/*.node
      - uses: actions/upload-artifact@v4
        with:
          name: offline-tarball
          path: offline/*.tgz
          if-no-files-found: error

  release:
    name: GitHub release
    if: github.ref_type == 'tag'
    needs: pack
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: offline-tarball
      - run: gh release create "$GITHUB_REF_NAME" ./*.tgz --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  # Last, so that nothing that goes wrong here holds back the tarball. docs/development.md has the one-time set-up.
  publish:
    name: Publish to npm
    if: vars.PUBLISH_TO_NPM == 'true'
    needs: release
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          name: offline-tarball
          path: offline
      - run: npm ci --ignore-scripts
      - name: Split the released tarball into the main package and one for each platform
        run: |
          tar -xzf offline/*.tgz --strip-components=1
          mkdir artifacts && mv native/*.node artifacts/
          npx napi create-npm-dirs && npx napi artifacts && rm -f ./*.node
      - name: Publish
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          # Trusted publishing cannot create a package, so the first release needs a token.
          if [ -n "$NPM_TOKEN" ]; then
            registry=$(npm config get registry)
            npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          fi
          npx napi pre-publish --tag-style npm --no-gh-release
          npm publish
