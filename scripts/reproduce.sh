#!/usr/bin/env bash
# Runs both papers' experiments, and rewrites results/paper and the counted part of results/README.md.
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
    local config=$1 name started=$SECONDS
    name=$(basename "$config" .toml)
    "$demur" run "$config"
    echo "$name took $((SECONDS - started)) s." >&2
    mkdir -p "$paper/$name"
    for file in "${@:2}"; do cp "results/$name/$file" "$paper/$name/"; done
}

run configs/paper/imprecise-chaining.toml credal.csv tables/claims.md tables/credal-table-3.{md,tex} \
    tables/credal-table-3-against-paper.md
run configs/examples/both-papers.toml summary.csv credal.csv tables/both-papers.md
if $images; then
    for config in configs/paper/images-{vgg16-short,resnet18}.toml; do
        run "$config" summary.csv folds.csv run.json tables/overview.{md,tex}
    done
fi
if $small; then
    # This fetches cal500 if it is lacking, as the runs above have the other three.
    "$demur" inspect cal500 >/dev/null
    export DEMUR_OFFLINE=1
fi
run configs/paper/partial-abstention.toml summary.csv run.json tables/{overview,advice,sep-against-par,learner-ranks}.{md,tex} \
    metrics.csv tables/{sep-or-par,diagnosis}.md
run configs/paper/calibrated.toml summary.csv metrics.csv tables/baselines.{md,tex}
"$demur" report results/partial-abstention "$paper"/images-{vgg16-short,resnet18} --out results/combined

for kind in png svg; do
    cp results/combined/figures/figure-*."$kind" results/imprecise-chaining/figures/credal-figure-*."$kind" \
        results/both-papers/figures/both-papers."$kind" results/partial-abstention/figures/sep-or-par."$kind" "$paper/"
    cp results/calibrated/figures/learners."$kind" "$paper/calibrated.$kind"
done
cp results/combined/tables/claims.md "$paper/partial-abstention/"

# The README's figure.
"$demur" tune results/partial-abstention/probabilities/scene/br+lr.parquet --truth scene --max-label-error 5% \
    --plot "$paper/scene-trade-off.png"

# The part of a Markdown file under the heading that starts with these words.
section() { awk -v start="### $2" '/^#/ { inside = index($0, start) == 1 } inside' "$1"; }
{
    sed '/^<!-- scripts\/reproduce.sh writes the rest/q' results/README.md
    echo
    cat "$paper/partial-abstention/sep-or-par.md"
    printf '\n![The loss on the decided labels against the labels and the rows reviewed](paper/sep-or-par.png)\n'
    tail -n +2 "$paper/partial-abstention/advice.md"
    printf '\n[Every comparison, with its interval.](paper/partial-abstention/sep-against-par.md)\n'
    printf '\n## With selected settings and a calibrator\n\n'
    printf "The paper's two logistic learners, beside the same with standardised features, C selected and "
    printf 'calibrate = "auto" ([config](../configs/paper/calibrated.toml)).\n'
    printf "[Why the paper's setting falls behind, where it does.](paper/partial-abstention/diagnosis.md)\n\n"
    printf '![Each learner under each loss, as the cost rises](paper/calibrated.png)\n'
    tail -n +2 "$paper/calibrated/baselines.md"
    printf '\n## Partial abstention: the claims of section 9.2\n\n'
    printf '[Each rule, and every case that fails.](paper/partial-abstention/claims.md)\n\n'
    section "$paper/partial-abstention/claims.md" "At a glance" | tail -n +5
    printf '## Credal chains: the claims of section 4.2, and Table 3\n\n'
    printf '[Each rule, and every case that fails.](paper/imprecise-chaining/claims.md)\n\n'
    section "$paper/imprecise-chaining/claims.md" "At a glance" | tail -n +5
    section "$paper/imprecise-chaining/claims.md" "The rounding effect"
    sed '/^|/,$d' "$paper/imprecise-chaining/credal-table-3-against-paper.md"
    printf '[Every cell.](paper/imprecise-chaining/credal-table-3-against-paper.md)\n'
} >results/combined/README.md
mv results/combined/README.md results/README.md
echo "The figures are in $paper, and the claims in results/README.md."
