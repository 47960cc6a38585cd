//! The figures and warnings of `inspect`, and the synthetic data.

use demur_data::Synthetic;

use crate::support::{assert_mentions, assert_refused, load};

#[test]
fn the_figures_are_those_counted_by_hand() {
    let text = "x,colour,a,b\n1,red,1,1\n,red,1,0\n0,blue,1,?\n3,blue,0,0\n";
    let summary = load("a.csv", text, "labels=a,b").unwrap().summary(2);
    assert_eq!(
        (summary.rows, summary.features, summary.nominal_features, summary.missing_values),
        (4, 2, 1, 1)
    );
    assert_eq!((summary.cardinality, summary.density, summary.distinct_label_sets), (1.0, 0.5, 3));
    let counts: Vec<_> = summary.labels.iter().map(|label| (label.positives, label.missing)).collect();
    assert_eq!(counts, [(3, 0), (1, 1)]);
}

#[test]
fn what_will_hurt_gets_a_warning() {
    let row = |n: usize| format!("t{n},{n},{},0.00{},7,{},{},0\n", n * n, n % 3, n % 2, u8::from(n == 0));
    let text =
        "ticket,count,wide,narrow,same,good,rare,never\n".to_owned() + &(0..20).map(row).collect::<String>();
    let warnings = |settings: &str| load("a.csv", &text, settings).unwrap().summary(10).warnings;
    let all = warnings("labels=last:3");
    for part in [
        "\"ticket\" looks like an identifier",
        "\"count\" looks like an identifier",
        "cannot be learnt: \"never\"",
        "some folds will have none: \"rare\"",
        "tell nothing: \"same\"",
        "deviation of \"wide\" is 1.13e2, and that of \"narrow\"",
    ] {
        assert_mentions(&all, part);
    }
    assert_eq!(warnings("labels=good id=ticket ignore=count,wide,same,rare,never"), []);
}

#[test]
fn synthetic_data_follows_its_recipe() {
    let mut recipe = Synthetic::default();
    (recipe.rows, recipe.features, recipe.labels) = (1500, 200, 20);
    (recipe.density, recipe.cardinality) = (0.05, Some(3.0));
    let dataset = recipe.generate().unwrap();
    let summary = dataset.summary(10);
    assert_eq!((summary.rows, summary.features, summary.labels.len()), (1500, 200, 20));
    assert!(summary.synthetic && summary.sparse && (summary.filled - 0.05).abs() < 0.005);
    assert!((summary.cardinality - 3.0).abs() < 0.6, "{}", summary.cardinality);

    recipe.rows = 10;
    assert_eq!(recipe.generate().unwrap().labels, dataset.labels.select(&Vec::from_iter(0..10)));
    recipe.seed = 1;
    assert_ne!(recipe.generate().unwrap().labels, dataset.labels.select(&Vec::from_iter(0..10)));
    recipe.rows = usize::MAX;
    assert_refused(recipe.generate(), &["at most"]);
    (recipe.rows, recipe.density) = (10, f64::NAN);
    assert_refused(recipe.generate(), &["density"]);
}
