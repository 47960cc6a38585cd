#!/usr/bin/env bash
# Runs the commands of the README and the manual, each page in an empty folder.
# An `sh` block must succeed. In a `console` block, the lines after `$ ` must also print just what is shown.
#
#   scripts/check-docs.sh target/release/demur [PAGE...]
set -euo pipefail
demur=$(realpath -e "${1:?give the demur binary}")
shift
docs=$(realpath "$(dirname "$0")/../docs")
[ $# -gt 0 ] || set -- "$docs"/{../README,tutorial,decide,calibration,tune,review,truth,compare,models,learners,credal,formats,data,configs,sweeps}.md

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin"
ln -s "$demur" "$scratch/bin/demur"
export PATH="$scratch/bin:$PATH" DEMUR_OFFLINE=1

# Runs the block of this kind and text in the present folder.
run_block() {
    local kind=$1 text=$2 commands=$2
    [ "$kind" = sh ] || commands=$(sed -n 's/^\$ //p' <<<"$text")
    if ! bash -euo pipefail -c "$commands" >"$scratch/output" 2>&1 </dev/null; then
        cat "$scratch/output"
        return 1
    fi
    [ "$kind" = sh ] || diff -u <(sed '/^\$ /d' <<<"${text%$'\n'}") "$scratch/output"
}

for page in "$@"; do
    folder=$(mktemp -d -p "$scratch")
    kind="" text="" number=0 blocks=0
    while IFS= read -r line; do
        number=$((number + 1))
        if [ -z "$kind" ]; then
            case $line in '```sh' | '```console') kind=${line:3} text="" ;; esac
        elif [ "$line" = '```' ]; then
            if ! (cd "$folder" && run_block "$kind" "$text"); then
                echo "$page: the block that ends on line $number fails" >&2
                exit 1
            fi
            kind="" blocks=$((blocks + 1))
        else
            text+=$line$'\n'
        fi
    done <"$page"
    if [ "$blocks" = 0 ]; then
        echo "$page: there are no commands to run" >&2
        exit 1
    fi
    echo "$page: $blocks blocks ran"
done
