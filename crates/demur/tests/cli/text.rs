//! Learning from text, and the learner `auto`.

use std::path::Path;

use demur::model::Model;
use demur::ndarray::Array2;
use demur::{Dataset, FitOptions, Labels, LearnerOptions, ReadOptions, Silent};
use demur_data::DataOptions;

use crate::support::{Sandbox, Table, assert_says};

const FLAGS: &str = "--text text --labels list:tags --id id";

/// A sandbox with synthetic tickets, and their model `m`.
fn fitted() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("data synth --tickets --rows 300 -o train.csv");
    let said = sandbox.expect(0, &format!("fit train.csv {FLAGS} -o m")).1;
    assert_says(&said, &["Selected c = ", "Calibrator: ", "Fitted auto"]);
    sandbox
}

#[test]
fn any_text_is_answered_and_stays_text() {
    let sandbox = fitted();
    let long = vec!["my parcel never arrived"; 45_000].join(" ");
    let texts = ["MY Parcel never arrived", &long, "", "zzzz qqqq", "🙂🙂", "=1+1", "NA", "007"];
    sandbox.write("new.csv", format!("id,text\n{}", texts.map(|text| format!("x,{text}\n")).concat()));
    sandbox.ok("predict m new.csv --probabilities --id text -o p.csv");
    let table = Table::read(sandbox.path("p.csv"));
    assert!(table.texts("text") == texts && sandbox.read("p.csv").contains("\n'=1+1,"));
    let delivery = table.numbers("delivery");
    assert!(delivery[0] > 0.9 && delivery[1] > 0.9 && delivery[2] < 0.5, "{delivery:?}");
    assert!(delivery[3..].iter().all(|&p| p == delivery[2]), "{delivery:?}");

    let odd = texts.map(|text| format!("x,{text},bug\n")).concat();
    sandbox.write("odd.csv", sandbox.read("train.csv") + &odd);
    sandbox.ok(&format!("fit odd.csv {FLAGS} --learner br+lr -o odd.model"));
    sandbox.write("few.csv", "id,text,tags\n1,hello,a\n2,goodbye,b\n3,,a\n");
    assert_says(
        &sandbox.expect(0, &format!("fit few.csv {FLAGS} -o few.model")).1,
        &["no word is in two texts"],
    );
}

#[test]
fn a_saved_model_predicts_as_it_did_and_whatever_the_threads() {
    let sandbox = fitted();
    sandbox.ok(&format!("--threads 1 fit train.csv {FLAGS} -o one"));
    sandbox.ok(&format!("--threads 3 fit train.csv {FLAGS} -o three"));
    assert!(std::fs::read(sandbox.path("one")).unwrap() == std::fs::read(sandbox.path("three")).unwrap());

    let data = tagged(&sandbox.path("train.csv"));
    let model = fit(&data, "auto", &[]);
    let read = Model::open(sandbox.path("m")).unwrap();
    assert_eq!((read.options(), read.selected()), (model.options(), model.selected()));
    let all = model.probabilities(&data.features).unwrap();
    assert_eq!(read.probabilities(&data.features).unwrap(), all);
    assert_eq!(read.probabilities(&data.features.select(&[7])).unwrap().row(0), all.row(7));
}

#[test]
fn texts_in_any_script_go_beside_other_features() {
    let sandbox = Sandbox::new();
    let mut table = "subject,amount,body,lost,large,loan\n".to_owned();
    for row in 0..120 {
        let [lost, large, loan] = [row % 2, row / 2 % 2, row / 4 % 2];
        let (subject, body) = (["我想开户", "我的卡丢了"][lost], ["บัตรหาย", "ขอกู้เงิน"][loan]);
        table += &format!("{subject}{row},{},{body},{lost},{large},{loan}\n", 1_000_000 + 900 * large + row);
    }
    sandbox.write("d.csv", table);
    sandbox.write("new.csv", "body,amount,subject\nอยากกู้เงิน,1000020,昨天卡丢了\nบัตร,1001000,怎么开户\n");
    sandbox.ok("fit d.csv --text subject --text body --labels last:3 -o m");
    sandbox.ok("predict m new.csv --probabilities -o p.csv");
    let table = Table::read(sandbox.path("p.csv"));
    for (label, expected) in [("lost", [true, false]), ("large", [false, true]), ("loan", [true, false])] {
        assert!(table.numbers(label).iter().map(|&p| p > 0.5).eq(expected), "{label}");
    }

    let flags = "--text subject,body --labels last:3";
    assert_says(&sandbox.ok(&format!("inspect d.csv {flags}")), &["3: 1 numeric, 2 text"]);
    sandbox.ok(&format!("convert d.csv d.arff {flags}"));
    assert_eq!(sandbox.ok(&format!("convert d.arff - {flags}")), sandbox.read("d.csv"));
    assert_says(&sandbox.fails(&format!("convert d.csv d.svm {flags}")), &["cannot hold the texts"]);
    assert_says(&sandbox.fails(&format!("fit d.csv {flags} --learner credal -o c")), &["cannot learn from"]);
}

#[test]
fn free_text_is_never_a_category_and_categories_are_never_text() {
    let sandbox = Sandbox::new();
    let table = |value: &dyn Fn(usize) -> String| {
        (0..900).fold("x,y\n".to_owned(), |table, row| format!("{table}{},{}\n", value(row), row % 2))
    };
    let fit = "fit d.csv --labels y --learner br+lr -o m";
    let word = |number: usize| {
        format!("re{}{}", (b'a' + number as u8 % 26) as char, (b'a' + number as u8 / 26) as char)
    };
    let texts: [&dyn Fn(usize) -> String; 6] = [
        &|row| format!("{} {}", word(row % 30), word(30 + row / 30)),
        &|row| format!("{}{}", word(row % 200), ["", "!", "?", "...", "!!"][row / 200]),
        &|row| format!("where is order {row}"),
        &|row| format!("😡💸😡🚚🔥🙏{row}"),
        &|row| format!("我的卡昨天丢了{row}"),
        &|row| format!("the same few long sentences come again and again {}", row % 300),
    ];
    for text in texts {
        sandbox.write("d.csv", table(text));
        assert_says(&sandbox.fails(fit), &["\"x\" holds free text", "--text x"]);
        assert_says(&sandbox.expect(0, "inspect d.csv --labels y").1, &["holds free text"]);
        sandbox.ok(&format!("{fit} --nominal x"));
    }
    sandbox.write(
        "c.toml",
        "datasets = [{ path = 'd.csv', labels = 'y' }]\nlearners = ['auto']\nlosses = ['hamming']",
    );
    assert_says(&sandbox.fails("run c.toml"), &["holds free text", "text = \"x\""]);

    let categories: [&dyn Fn(usize) -> String; 7] = [
        // Names, and titles of which a third occur once.
        &|row| format!("A{} B{}", word(row % 30), word(30 + row / 30)),
        &|row| format!("{} {}", word(row % 30), word(30 + (row / 30).min(10))),
        &|row| format!("order {row}"),
        &|row| format!("{} {}", word(row % 30), word(30 + row % 7)),
        &|row| format!("SKU-{}", row % 700),
        &|row| format!("Senior Vice President of Region {}", row % 300),
        &|row| format!("I neither agree nor disagree with this statement at all {}", row % 5),
    ];
    for category in categories {
        sandbox.write("d.csv", table(category));
        sandbox.ok(fit);
    }
}

#[test]
fn merged_lists_train_the_model_that_merged_columns_do() {
    let sandbox = fitted();
    sandbox.write("answers.csv", "id,bug\nT0-1,no\n");
    let learnt = |flag: &str, labels: &str, merged: &str| {
        sandbox.ok(&format!("predict m train.csv --cost 0.01 {flag} -o decided-{merged}"));
        sandbox.ok(&format!(
            "merge decided-{merged} answers.csv --data train.csv --labels list:tags -o {merged}"
        ));
        sandbox.ok(&format!("fit {merged} --text text --id id --labels {labels} --learner br+lr -o again"));
        sandbox.ok("predict again train.csv --probabilities")
    };
    let labels = Model::open(sandbox.path("m")).unwrap().labels().join(",");
    let expected = learnt("", &labels, "columns.csv");
    assert!(sandbox.read("columns.csv").contains(",?,"));
    for merged in ["lists.csv", "lists.jsonl", "lists.parquet"] {
        assert!(learnt("--lists", "list:applied", merged) == expected, "{merged}");
    }
}

#[test]
fn a_run_learns_its_words_from_each_training_fold_alone() {
    let sandbox = Sandbox::new();
    sandbox.ok("data synth --tickets --rows 200 -o train.csv");
    sandbox.ok("data synth --tickets --rows 60 --seed 1 -o test.csv");
    let config = "datasets = [{ path = 'train.csv', test = 'test.csv', text = 'text', labels = 'list:tags', id = 'id' }]
        learners = ['br+lr', 'auto']\nrules = ['pillai']\nlosses = ['hamming']\n[report]\nfigures = false";
    sandbox.write("c.toml", config);
    sandbox.ok("run c.toml --out out");
    assert_says(&sandbox.read("out/frontier.csv"), &["pillai"]);
    let metrics = Table::read(sandbox.path("out/metrics.csv"));
    let losses = metrics.numbers("log_loss");
    let of = |learner| losses[metrics.texts("learner").iter().position(|name| name == learner).unwrap()];

    let (train, test) = (tagged(&sandbox.path("train.csv")), tagged(&sandbox.path("test.csv")));
    let alone = log_loss(&fit(&train, "br+lr", &[]).probabilities(&test.features).unwrap(), &test.labels);
    assert!((of("br+lr") - alone).abs() < 1e-5 && of("auto") < 0.8 * alone, "{losses:?}, {alone}");
}

#[test]
fn auto_chooses_only_what_it_is_not_given() {
    let data = ReadOptions::default().load("demo", &Silent).unwrap();
    let chosen = |settings| Vec::from_iter(fit(&data, "auto", settings).selected().iter().map(|s| s.key()));
    assert_eq!(chosen(&[]), ["c", "standardise"]);
    assert_eq!(chosen(&[("standardise", "true")]), ["c"]);
    for settings in
        [&[("c", "0.1"), ("calibrate", "none")], &[("select", "c = [1e-3, 1]"), ("calibrate", "platt")]]
    {
        let [auto, plain] = ["auto", "br+lr"].map(|name| fit(&data, name, settings));
        assert_eq!(auto.probabilities(&data.features).unwrap(), plain.probabilities(&data.features).unwrap());
        assert_eq!(Model::from_bytes(&auto.to_bytes().unwrap()).unwrap().options(), auto.options());
    }
    assert_near_best_c("demo", 3);
}

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR"]
fn auto_is_as_good_as_the_best_c_on_small_sets() {
    for name in ["flags", "emotions", "yeast", "medical"] {
        assert_near_best_c(name, 10);
    }
}

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR, and too many minutes for CI"]
fn auto_is_as_good_as_the_best_c_on_larger_sets() {
    for name in ["scene", "cal500", "mediamill-sample", "enron"] {
        assert_near_best_c(name, 10);
    }
    for name in ["bibtex", "tmc2007-500", "delicious"] {
        assert_near_best_c(name, 2);
    }
}

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR"]
fn real_texts_need_no_setting() {
    let folder = std::env::var("DEMUR_DATA_DIR").expect("DEMUR_DATA_DIR is set");
    for (name, least) in [("banking", 0.915), ("reuters", 0.925)] {
        let (sandbox, stem) = (Sandbox::new(), format!("{folder}/{name}/{name}"));
        sandbox.ok(&format!("fit {stem}-train.csv --text text --labels list:tags -o m"));
        sandbox.ok(&format!("predict m {stem}-test.csv --probabilities --id tags -o p.csv"));
        let table = Table::read(sandbox.path("p.csv"));
        let (tags, mut cells) = (table.texts("tags"), Vec::new());
        for label in table.names().into_iter().skip(1) {
            let truth = tags.iter().map(|tags| tags.split(';').any(|tag| tag == label));
            cells.extend(table.numbers(label).into_iter().zip(truth));
        }
        cells.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let ranks = cells.iter().zip(1..).filter(|((_, relevant), _)| *relevant).map(|(_, rank)| rank);
        let precisions =
            Vec::from_iter(ranks.zip(1..).map(|(rank, found)| f64::from(found) / f64::from(rank)));
        let average = precisions.iter().sum::<f64>() / precisions.len() as f64;
        assert!(average >= least, "{name}: {average}");
    }
}

/// In cross-validation, `auto` is within 1 % of the C and the scaling that are best on those very folds.
fn assert_near_best_c(name: &str, folds: usize) {
    let data = ReadOptions::default().load(name, &Silent).unwrap();
    let part = |fold: usize, held_out: bool| {
        let rows = Vec::from_iter((0..data.rows()).filter(|row| (row % folds == fold) == held_out));
        Dataset::new(name, data.features.select(&rows), data.labels.select(&rows)).unwrap()
    };
    let parts = Vec::from_iter((0..folds).map(|fold| (part(fold, false), part(fold, true))));
    let loss = |learner: &str, settings: &[(&str, &str)]| {
        let of_fold = |(train, test): &(Dataset, Dataset)| {
            log_loss(&fit(train, learner, settings).probabilities(&test.features).unwrap(), &test.labels)
        };
        parts.iter().map(of_fold).sum::<f64>() / folds as f64
    };
    let mut best = f64::INFINITY;
    for standardise in ["false", "true"] {
        // From one side, until the loss has turned.
        let mut last = f64::INFINITY;
        for c in ["1e-4", "3e-4", "0.001", "0.003", "0.01", "0.03", "0.1", "0.3", "1", "3", "10", "30", "100"]
        {
            let fixed = loss("br+lr", &[("c", c), ("standardise", standardise)]);
            if fixed > 1.01 * last {
                break;
            }
            (best, last) = (best.min(fixed), fixed);
        }
    }
    let auto = loss("auto", &[]);
    println!("{name}: {auto:.4} against {best:.4}, {:+.1} %", 100.0 * (auto / best - 1.0));
    assert!(auto <= 1.01 * best, "{name}");
}

fn tagged(path: &Path) -> Dataset {
    let mut options = DataOptions::default();
    (options.id, options.text) = (vec!["id".into()], vec!["text".into()]);
    options.labels = "list:tags".parse().ok();
    Dataset::load(path, &options).unwrap()
}

fn fit(data: &Dataset, learner: &str, settings: &[(&str, &str)]) -> Model {
    let learner = LearnerOptions::named(learner).unwrap().with(settings.iter().copied()).unwrap();
    demur::fit(data, &learner, &FitOptions::default(), &Silent).unwrap().model
}

fn log_loss(probabilities: &Array2<f64>, truth: &Labels) -> f64 {
    let cells = probabilities.iter().zip(truth.values());
    cells.map(|(&p, label)| demur_core::log_loss(p, label.unwrap())).sum::<f64>() / probabilities.len() as f64
}
