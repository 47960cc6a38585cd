use demur_report::Figures;

use crate::run::{Run, assert_says, report, text};

fn claims(run: &Run) -> String {
    text(&run.report(Figures::None), "tables/claims.md")
}

#[test]
fn points_above_a_baseline_and_falling_curves_are_named() {
    let run = Run::paper();
    // A fifth below ABS, a little below MLC, a little above it, and on it.
    let slight = [[0.1, 0.4, 0.6], [0.3, 0.95, 0.2], [0.4, 1.005, 0.1], [0.5, 1.0, 0.0]];
    run.curve(["good", "br+lr", "hamming"], 1.0, &slight);
    // It falls by under 1 % a step, but by more in all; its abstention rises once, and does not end.
    let gross = [[0.2, 1.2, 0.3], [0.3, 1.19, 0.4], [0.4, 1.18, 0.2], [0.5, 1.17, 0.05]];
    run.curve(["bad", "ecc+lr", "hamming"], 1.0, &gross);
    run.curve(["bad", "not-the-papers", "hamming"], 1.0, &gross);
    assert_says(
        &claims(&run),
        &[
            "It fails in half the cases or more for: Hamming loss. At a fifth of the costs",
            "Figure 6 is not counted",
        ],
    );
    assert_eq!(claims(&run).matches("| Hamming loss | 1 of 2 | bad |").count(), 4);
}

#[test]
fn rank_loss_is_slower_only_where_it_abstains_after_hamming_has_stopped() {
    let run = Run::paper();
    for (dataset, at_half, left) in [("cal500", 0.5, 0.2), ("yeast", 0.5, 0.3), ("scene", 0.001, 0.0)] {
        run.usual([dataset, "br+svm", "hamming"], 1.0);
        run.curve(
            [dataset, "br+svm", "rank"],
            3.0,
            &[[0.1, 0.4, 0.9], [0.5, 2.0, at_half], [1.0, 2.5, left]],
        );
    }
    assert_says(
        &claims(&run),
        &[
            "| Slower than Hamming loss | 2 of 3 | scene |",
            "| Slowest on cal500 | 0 of 1 | br+svm |",
            "| Hamming loss | 3 of 3 |",
        ],
    );
}

#[test]
fn the_trend_with_difficulty_counts_the_images_too() {
    let (tabular, images) = (Run::paper(), Run::images("net", "5 × ResNet-18"));
    tabular.curve(["easy", "br+lr", "f1"], 0.2, &[[0.1, 0.19, 0.6]]);
    tabular.curve(["hard", "br+lr", "f1"], 0.6, &[[0.1, 0.48, 0.2]]);
    images.curve(["photos", "net", "f1"], 0.4, &[[0.1, 0.3, 0.1]]);
    assert_says(
        &text(&report(&[&tabular, &images], Figures::None), "tables/claims.md"),
        &[
            // On the hard task ABS costs 0.5, so 10 of the 12 points gained there need no partial abstention.
            "| F1 (points) | 7.667 | 3.333 | 4.333 | 1.00 | 0.50 | −0.50 | fails |",
            "5 × ResNet-18. Nguyen and Hüllermeier use VGG16.",
        ],
    );
}

#[test]
fn table_3_is_set_beside_the_papers() {
    let run = Run::paper();
    run.credal(["yeast", "branching"], "none,0,", [2.0, 0.28, 0.7, 0.31, 0.31, 0.30]);
    run.credal(["yeast", "branching"], "missing,0.8,", [2.0, 0.2, 0.2, 0.25, 0.40, 0.26]);
    run.credal(["yeast", "branching"], "flipping,0.8,0.8", [2.0, 0.5, 0.4, 0.50, 0.50, 0.53]);
    run.credal(["yeast", "branching"], "flipping,0.8,0.2", [2.0, 0.3, 0.4, 0.40, 0.40, 0.35]);
    let report = run.report(Figures::None);
    let layout = "| yeast | 0.8 | 26.00 | 40.00 | 25.00 | 53.00 | 50.00 | 50.00 |";
    assert_says(&text(&report, "tables/credal-table-3.md"), &[layout]);
    assert_says(
        &text(&report, "tables/credal-table-3-against-paper.md"),
        &[
            "| 80 % missing | 26.17 | 26.00 | −0.17 | 40.10 | 40.00 | −0.10 | 25.00 |",
            "In 6 of the paper's 84 cells, demur is within 2.00 points",
        ],
    );
    assert_says(
        &text(&report, "tables/claims.md"),
        &[
            "| Clean labels | 1 of 1 |  |",
            // The paper's own gap on yeast is 3.41 points.
            "| Clean labels, in the paper's own table | 0 of 1 | yeast (branching) |",
            "| 80 % missing | 0 of 1 | yeast (branching) |",
            "| 80 % missing, in the paper's own table | 1 of 1 |",
            "| 80 % flipping, β = 0.8 | 1 of 1 |",
            "| 80 % flipping, β = 0.2, which the paper leaves out | 0 of 1 |",
        ],
    );
}

#[test]
fn the_claims_on_s_are_counted_in_each_sense() {
    let run = Run::paper();
    let curves = [
        ("none,0,", [[0.2, 0.8], [0.1, 0.6]]),
        ("reversing,0.4,", [[0.3, 0.1], [0.2, 0.05]]),
        ("reversing,0.8,", [[0.7, 0.2], [0.75, 0.1]]),
    ];
    for (noise, points) in curves {
        for (s, [wrong, decided]) in [2.0, 4.0].into_iter().zip(points) {
            run.credal(["emotions", "branching"], noise, [s, wrong, decided, 0.3, 0.3, 0.3]);
        }
    }
    assert_says(
        &claims(&run),
        &[
            "| Emotions with branching, as in the paper's figure | 2 of 3 | emotions (branching) |",
            "| Emotions with branching, as in the paper's figure | 3 of 3 |",
            "| Quicker than on clean labels | 0 of 1 |",
            "| Lower than on clean labels | 1 of 1 |",
            "| Lower than at 40 % | 0 of 1 |",
        ],
    );
}
