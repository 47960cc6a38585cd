#!/usr/bin/env bash
# Installs the last commit outside the checkout, from its packages and from its git address, and runs each result in
# an empty folder. Run it before a release.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
# The checkout's compiled dependencies serve both builds.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target} DEMUR_OFFLINE=1

# Cargo cannot tell demur's own crates in a git clone from those of the checkout, and would reuse one for the other.
forget_own_crates() {
    local crate packages=()
    for crate in "$root"/crates/*; do packages+=(--package "${crate##*/}"); done
    cargo clean --quiet --release --manifest-path "$root/Cargo.toml" "${packages[@]}"
}
trap 'cd "$root"; forget_own_crates; rm -rf "$scratch"' EXIT

try() {
    mkdir "$1/empty"
    (cd "$1/empty" && export PATH="$1/bin:$PATH" && demur init && demur run demur.toml)
    test -s "$1/empty/results/demur/figures/curves-hamming.png"
}

git clone --quiet "$root" "$scratch/clone"
cd "$scratch/clone"
cargo package --workspace --exclude demur-python --locked --no-verify --target-dir "$scratch/packed"
mkdir -p "$scratch/unpacked/.cargo"
cd "$scratch/unpacked"
for package in "$scratch"/packed/package/*.crate; do tar -xzf "$package"; done
{
    echo '[patch.crates-io]'
    for sibling in demur-[a-z]*; do echo "${sibling%-*} = { path = \"$PWD/$sibling\" }"; done
    # Packages carry no build profiles, and without them every dependency would be built again.
    sed -n '/^\[profile.release/,$p' "$scratch/clone/Cargo.toml"
} >.cargo/config.toml
cd demur-[0-9]*
# Points the lock file at the unpacked siblings, and leaves every other version alone.
cargo metadata --format-version 1 >/dev/null
cargo install --locked --path . --root "$scratch/from-packages"
try "$scratch/from-packages"

cd "$scratch"
forget_own_crates
cargo install --locked --git "file://$scratch/clone" --root "$scratch/from-git" demur
try "$scratch/from-git"
echo "Both installs run."
