#!/usr/bin/env bash
# Compiles the examples, tests, benchmarks and doc examples of the release against today's crates, as a user's
# program would be. crates/demur/tests/released_api names each item; this adds type inference and real use.
set -euo pipefail
cd "$(dirname "$0")/.."
release=baf7c3b
today=$PWD
program=$today/target/released

rm -rf "$program"
mkdir -p "$program/src"
git archive "$release" crates | tar -x -C "$program"
cd "$program"
# These used items that were hidden from the docs, and so not promised.
rm crates/demur-core/src/suggest.rs crates/demur-data/src/files.rs
sed -i '/^use demur_data::/s/safe_file_name, //; /^use demur_data::/a fn safe_file_name(name: \&str) -> String { name.into() }' \
    crates/demur-data/tests/data/files.rs

# Each doc example becomes a closure, which may end in a value as a doc test may.
# shellcheck disable=SC2016 # The $0 is awk's.
find crates -path '*/src/*' -name '*.rs' -print0 | sort -z | xargs -0 awk '
    !sub(/^ *\/\/[\/!] ?/, "") { next }
    /^```/ && fenced { fenced = 0; if (code) print "};}"; next }
    /^```/ { fenced = 1; code = $0 == "```"; if (code) print "fn example_" ++count "() { let _ = || { // " FILENAME; next }
    fenced && code { sub(/^ *# /, ""); print }
' >src/lib.rs

# The versions and profiles are today's, so that cargo finds the dependencies already compiled.
cp "$today/Cargo.lock" .
{
    printf '[package]\nname = "released"\nedition = "2024"\n\n[lints.rust]\nwarnings = "allow"\n\n[dependencies]\n'
    for name in crates/demur-* bzip2 criterion encoding_rs faer flate2 linfa linfa-logistic linfa-svm ndarray \
        postcard proptest quick-xml rayon serde serde_json tempfile; do
        echo "${name#crates/}.workspace = true"
    done
    # Through it the dependencies get the features that they have in the workspace.
    echo "demur = { path = \"$today/crates/demur\" }"
    printf 'linfa-bayes = "0.8.1"\npng = "0.17"\n'
    for source in crates/*/{examples,benches,tests}/*.rs crates/*/tests/*/main.rs; do
        # The image networks' programs use candle itself.
        case $source in *'*'* | */parity.rs | crates/demur/tests/vision/*) continue ;; esac
        printf '\n[[test]]\nname = "%s"\npath = "%s"\n' "${source//[\/.]/-}" "$source"
    done
    printf '\n[workspace]\n\n'
    sed -n '/^\[profile.release/q; /^\[workspace.dependencies\]/,$p' "$today/Cargo.toml" | sed "s|path = \"crates/|path = \"$today/crates/|"
} >Cargo.toml

CARGO_BIN_EXE_demur=demur cargo check --all-targets --target-dir "$today/target"
echo "$(grep -c '^\[\[test\]\]' Cargo.toml) programs and $(grep -c '^fn example_' src/lib.rs) doc examples of $release compile."
