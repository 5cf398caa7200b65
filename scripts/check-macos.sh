#!/usr/bin/env bash
# Type-checks for macOS from Linux. Needs micromamba and about 1 GB in SAFEKEEP_MACOS_DIR. Nothing is linked or run.
set -euo pipefail
cd "$(dirname "$0")/.."

dir=${SAFEKEEP_MACOS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/dsh-safekeep/macos}
target=aarch64-apple-darwin
# The compiler and both standard libraries must be of one version.
version=1.96.0

if [ ! -x "$dir/rust/bin/cargo" ]; then
  micromamba create -y -p "$dir/rust" --no-deps -c conda-forge \
    "rust=$version" "rust-std-x86_64-unknown-linux-gnu=$version" "rust-std-$target=$version"
fi

# `true` stands in for the C compiler, since types do not depend on the C code.
PATH=$dir/rust/bin:$PATH CC_aarch64_apple_darwin=true AR_aarch64_apple_darwin=true \
  cargo check --locked --workspace --all-targets --target "$target" --target-dir "$dir/target"
