use demur::{Config, Event, RunOptions};

const CONFIG: &str = r#"
    datasets = ["demo"]
    learners = [{ name = "br+lr", c = [0.1, 1] }, { name = "ecc+lr", chains = 10 }]
    losses = ["hamming", "f1"]
    validation = { folds = 5 }
"#;

#[test]
#[ignore = "draws a whole report"]
fn runs() -> Result<(), demur::Error> {
    let observer = |event: Event<'_>| match event {
        Event::JobFinished { job, seconds } => eprintln!("{job}: {seconds:.2} s"),
        Event::Warning(warning) => eprintln!("warning: {}", warning.message.plain()),
        _ => {}
    };
    let config = Config::parse(CONFIG, "example-sweep.toml")?;
    let folder = crate::Folder::new();
    let run = demur::run(config, &RunOptions::new().out(folder.path("sweep")), &observer)?;

    for finding in &run.report.findings {
        println!("{finding}");
    }
    println!(
        "{} rows of results, and the figures, are in {}",
        run.tables.summary.len(),
        run.folder.display()
    );
    Ok(())
}
