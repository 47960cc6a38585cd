#!/usr/bin/env bash
# Runs both papers' experiments, and rewrites results/paper.
#
#   --small    downloads neither mediamill nor nus-wide, which take most of the time
#   --images   trains the two image ensembles too; otherwise Figures 6 and 7 take the image results already there
#
# Data sets are looked up in DEMUR_DATA_DIR or data/, and downloaded if they are not there. A run that was stopped
# resumes. DEMUR names a binary to use, instead of building one.
set -euo pipefail
small=false images=false features=()
for option in "$@"; do
    case $option in
        --small) small=true ;;
        --images) images=true features=(--features vision) ;;
        *) echo "usage: $0 [--small] [--images]" >&2 && exit 2 ;;
    esac
done
demur=${DEMUR:+$(realpath "$DEMUR")}
[ -z "${DEMUR_DATA_DIR:-}" ] || DEMUR_DATA_DIR=$(realpath "$DEMUR_DATA_DIR")
cd "$(dirname "$0")/.."
if [ -z "$demur" ]; then
    cargo build --release --locked ${features[@]+"${features[@]}"}
    demur=${CARGO_TARGET_DIR:-target}/release/demur
fi
paper=results/paper

# Runs a config, and keeps these files of its folder.
run() {
    local config=$1 name
    name=$(basename "$config" .toml)
    "$demur" run "$config"
    mkdir -p "$paper/$name"
    for file in "${@:2}"; do cp "results/$name/$file" "$paper/$name/"; done
}

run configs/paper/imprecise-chaining.toml credal.csv tables/claims.md tables/credal-table-3.{md,tex} \
    tables/credal-table-3-against-paper.md
run configs/examples/both-papers.toml summary.csv credal.csv tables/both-papers.md
run configs/paper/rules.toml effort.csv tables/rules.{md,tex} tables/{rule-pairs,risk-coverage}.md
if $images; then
    for config in configs/paper/images-{vgg16-short,resnet18}.toml; do
        run "$config" summary.csv folds.csv run.json
    done
fi
if $small; then
    # The runs above have fetched the four small sets.
    export DEMUR_OFFLINE=1
fi
run configs/paper/partial-abstention.toml {summary,effort,risk-coverage,metrics}.csv tables/{sep-or-par,diagnosis}.md \
    tables/{advice,sep-against-par,baselines,overview,learner-comparison,learner-ranks}.{md,tex}
run configs/paper/calibrated.toml {summary,metrics}.csv tables/baselines.{md,tex}
"$demur" report results/partial-abstention "$paper"/images-{vgg16-short,resnet18} --out results/combined

for kind in png svg csv; do
    cp results/combined/figures/figure-*."$kind" results/imprecise-chaining/figures/credal-figure-*."$kind" \
        results/both-papers/figures/both-papers."$kind" results/rules/figures/rules."$kind" \
        results/partial-abstention/figures/{sep-or-par,risk-coverage,learner-ranks}."$kind" "$paper/"
    cp results/calibrated/figures/learners."$kind" "$paper/calibrated.$kind"
done
cp results/combined/tables/claims.md "$paper/partial-abstention/"
for name in images-{vgg16-short,resnet18}; do
    "$demur" report "$paper/$name" --out "results/$name-report"
    cp "results/$name-report"/tables/overview.{md,tex} "$paper/$name/"
done

# The README's figure.
"$demur" tune results/partial-abstention/probabilities/scene/br+lr.parquet --truth scene \
    --min-precision 90% --min-recall 80% --plot results/combined/scene-trade-off.png
mv results/combined/scene-trade-off.png "$paper/"
echo "The figures and tables are in $paper, and results/README.md says what they show."
