//! `demur run` on images. It needs `--features vision`, and no download.

mod fixtures;
#[allow(dead_code, reason = "the other commands' tests use the rest")]
#[path = "../cli/support.rs"]
mod support;

use fixtures::scenes;
use support::Sandbox;

fn configure(sandbox: &Sandbox, table: &str, settings: &str) {
    let config = format!(
        r#"datasets = [{{ name = "scenes", path = "{table}", images = "photos" }}]
learners = [{{ name = "net", method = "cnn", weights = "net.safetensors", {settings} }}]
losses = [{{ measure = "hamming", sep_costs = [0.2] }}]
penalties = ["sep"]
validation = {{ folds = 3, split = "interleaved" }}
report = {{ figures = false }}
"#
    );
    sandbox.write("images.toml", config);
}

/// The Hamming loss of deciding every label.
fn hamming_loss(sandbox: &Sandbox) -> f64 {
    let summary = sandbox.read("run/summary.csv");
    let rows: Vec<Vec<&str>> = summary.lines().map(|line| line.split(',').collect()).collect();
    let column = rows[0].iter().position(|name| *name == "generalised_loss").unwrap();
    rows.iter().find(|row| row.contains(&"mlc")).unwrap()[column].parse().unwrap()
}

#[test]
fn an_ensemble_learns_from_either_form_of_table_and_resumes_by_member() {
    let sandbox = scenes();
    let run = |table, settings: &str, expected: &str| {
        configure(&sandbox, table, &format!("encoder = \"resnet18\", learning_rate = 0.02, {settings}"));
        let notes = sandbox.expect(0, "run images.toml --out run").1;
        assert!(notes.contains(expected), "{notes}");
    };
    for (table, members, expected) in [
        ("columns.csv", 1, "0 in the store, 3 to train"),
        ("columns.csv", 2, "3 in the store, 3 to train"),
        ("lists.csv", 2, "6 in the store, 0 to train"),
    ] {
        run(table, &format!("head_only = true, epochs = 100, members = {members}"), expected);
        assert_eq!(hamming_loss(&sandbox), 0.0);
    }

    run("columns.csv", "epochs = 1, members = 1", "0 in the store, 3 to train");
    assert!(sandbox.read("run/run.json").contains("1 × ResNet-18, last stage fine-tuned, 1 epoch"));
}

/// The names are those that version 0.1.0 gives: the frozen part's output, and one job for each fold.
#[test]
fn jobs_keep_their_released_keys() {
    let sandbox = scenes();
    configure(&sandbox, "columns.csv", "encoder = \"resnet18\", head_only = true, epochs = 1, members = 1");
    sandbox.ok("run images.toml --out run");
    let store = sandbox.path("run/store").read_dir().unwrap();
    let mut names: Vec<_> = store.map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(
        names,
        [
            "0b057a891bb88484dacab269f263d1e2.job",
            "4d348c7898b97f5a94e904bd12522f15.job",
            "6e94aa1b545dc908c7051aa1bff2180a.job",
            "da80dac2b690bd1a99fa6aeeffbc76f8.job"
        ]
    );
}

#[test]
fn bad_images_and_weights_are_named_before_anything_is_trained() {
    let sandbox = scenes();
    configure(&sandbox, "columns.csv", "encoder = \"vgg16\"");
    let message = sandbox.fails("run images.toml --out run");
    assert!(message.contains("`features.0.weight` of shape [64, 3, 3, 3] is missing"), "{message}");

    std::fs::remove_file(sandbox.path("photos/3.bmp")).unwrap();
    sandbox.write("photos/7.bmp", "<html>Not found</html>");
    let message = sandbox.fails("run images.toml --out run");
    for expected in ["2 of 12 images", "3.bmp: there is no such file", "7.bmp: it is not a"] {
        assert!(message.contains(expected), "{message}");
    }
    assert!(!sandbox.path("run").exists());
}

#[test]
fn weights_are_not_downloaded_when_demur_is_offline() {
    let sandbox = scenes();
    configure(&sandbox, "columns.csv", "encoder = \"resnet18\"");
    sandbox.write("images.toml", sandbox.read("images.toml").replace("net.safetensors", "someone/net"));
    let hub = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", hub.local_addr().unwrap());
    // It hangs up on whoever calls, so that a fault fails this test rather than stalling it.
    std::thread::spawn(move || hub.incoming().for_each(drop));
    let mut command = sandbox.command("run images.toml");
    command.env("DEMUR_OFFLINE", "1").env("HF_ENDPOINT", endpoint).env("HF_HUB_CACHE", sandbox.path("cache"));
    let message = String::from_utf8(command.output().unwrap().stderr).unwrap();
    assert!(message.contains("someone/net") && message.contains("DEMUR_OFFLINE is set"), "{message}");
}
