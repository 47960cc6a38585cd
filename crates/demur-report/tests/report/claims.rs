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
            "| 8 | 2 | 1 | 1 | 5 | 4 | bad (ecc+lr SEP: up to 4.00 points) |",
            "| 0 of 2 | 1 of 2 | bad (ecc+lr SEP: up to 0.60 points) |",
            "| 1 of 2 | bad (ecc+lr SEP: up to 10.0 %) |",
            "| 1 of 2 | bad (ecc+lr SEP: up to 5.0 %) |",
            "| Hamming loss: points a tenth lower than both | 1 of 8 |",
            "| Hamming loss: points at most 1 % above the better of the two | 4 of 8 |",
            "Figure 6 is not counted",
        ],
    );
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
            "| Slower than Hamming loss | 2 of 3 | scene (br+svm SEP) |",
            "| Slowest on cal500 | 0 of 1 | br+svm SEP (yeast has more) |",
            "rank loss aside | 3 of 3 |",
        ],
    );
}

#[test]
fn the_trend_with_difficulty_counts_the_images_too() {
    let (tabular, images) = (Run::paper(), Run::images("net", "5 × ResNet-18"));
    tabular.curve(["easy", "br+lr", "f1"], 0.2, &[[0.1, 0.19, 0.6]]);
    tabular.curve(["hard", "br+lr", "f1"], 0.6, &[[0.1, 0.4, 0.2]]);
    images.curve(["photos", "net", "f1"], 0.4, &[[0.1, 0.3, 0.1]]);
    assert_says(
        &text(&report(&[&tabular, &images], Figures::None), "tables/claims.md"),
        &[
            "| F1 | SEP | 3 | 1.00 | −0.50 | abstention |",
            "| F1 | Images (Figure 6) | 1 | 1 | 1 | 0 | 0 | 0 | nowhere |",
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
        &["| 80 % missing | 26.17 | 26.00 | −0.17 | 40.10 | 40.00 | −0.10 | 25.00 |"],
    );
    assert_says(
        &text(&report, "tables/claims.md"),
        &[
            "in 5 of 6 cells (the whole table has 84). The largest difference is 2.00 points (yeast, clean labels",
            // The paper's own gap on yeast is 3.41 points.
            "| Clean labels | 1 of 1 | 0 of 1 | 1.00 | nowhere |",
            "| 80 % missing, exact | 0 of 1 | 1 of 1 | −1.00 | yeast, branching (−1.00) |",
            "| 80 % missing, rounded | 1 of 1 | 1 of 1 | 14.00 | nowhere |",
            "| 26.00 | 25.00 | 40.00 | 40.10 | 15.00 |",
            "| 80 % flipping, β = 0.8 | 1 of 1 | 1 of 1 | −3.00 | nowhere |",
            "| 80 % flipping, β = 0.2 | 0 of 1 |  | 5.00 | yeast, branching (5.00) |",
            "| 80 % flipping, β = 0.2 (not in the paper's table) | 0 of 1 |",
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
            "incorrectness falls as s grows | Emotions with branching, as in the paper's figure | 2 of 3 |",
            "| 80 % reversing | 0 of 1 | 5.00 | emotions, branching (5.00) |",
            "completeness falls as s grows | Emotions with branching, as in the paper's figure | 3 of 3 |",
            "| Quicker in points: 80 % reversing | 0 of 1 | 10.00 |",
            "| Quicker in proportion: 80 % reversing | 1 of 1 | −25.00 |",
            "| Lower than on clean labels: 80 % reversing | 1 of 1 | −60.00 |",
            "| Lower than at 40 %: 80 % reversing | 0 of 1 | 10.00 |",
        ],
    );
}
