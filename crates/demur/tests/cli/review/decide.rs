use std::io::Read;
use std::process::Stdio;

use super::{DECISIONS, HAMMING, PROBABILITIES, assert_says, piped, sandbox};

#[test]
fn decisions_go_to_standard_output_and_the_summary_to_standard_error() {
    let sandbox = sandbox();
    let (decisions, summary) = sandbox.expect(0, &format!("decide p.csv {HAMMING} --review-queue q.csv"));
    assert_eq!(decisions, DECISIONS);
    assert_says(&summary, &["44.4% of the labels (4 of 9)", "100.0% of the rows (3 of 3)", "\"photo\""]);
    assert_eq!(
        sandbox.read("q.csv"),
        "photo,label,probability,answer,priority\n\
         007,sunset,0.4,0,0.4\nb.jpg,tree,0.7,1,0.3\nc.jpg,sea,0.5,0,0.75\nc.jpg,sunset,0.25,0,0.75\n"
    );
}

#[test]
fn every_format_goes_in_and_out() {
    let sandbox = sandbox();
    assert_eq!(piped(&sandbox, &format!("decide - {HAMMING}"), PROBABILITIES), DECISIONS);
    sandbox.ok(&format!("decide p.csv {HAMMING} -o d.tsv"));
    assert_eq!(sandbox.read("d.tsv"), DECISIONS.replace(',', "\t"));
    assert_eq!(sandbox.ok(&format!("decide p.csv {HAMMING} --abstain-as -1")), DECISIONS.replace('?', "-1"));

    // Decisions without abstentions are probabilities too, so demur can read its own Parquet.
    sandbox.ok("decide p.csv --loss hamming --cost 0.5 -o d.parquet");
    assert_eq!(
        sandbox.ok(&format!("decide d.parquet {HAMMING} --id photo --ignore abstained,expected_loss")),
        "photo,sea,sunset,tree,abstained,expected_loss\n007,1,0,0,0,0\nb.jpg,0,1,1,0,0\nc.jpg,0,0,1,0,0\n"
    );
}

#[test]
fn a_spreadsheets_file_reads_as_the_clean_one() {
    let sandbox = sandbox();
    sandbox.write(
        "sheet.csv",
        "\u{feff}Scores of March\r\n\r\nphoto;sea;sunset;tree\r\n007;95%;0,4; 0,1\r\n;;;\r\nb.jpg;2%;0,85;0,7\r\nc.jpg;50%;0,25;1",
    );
    assert_eq!(sandbox.ok(&format!("decide sheet.csv {HAMMING}")), DECISIONS);
}

#[test]
fn identifiers_stay_text() {
    let sandbox = sandbox();
    sandbox.write("odd.csv", ",note,a\n0,\"=1+1\",0.9\n1,\"x, \"\"y\"\"\nz\",0.1\n");
    assert_eq!(
        sandbox.ok(&format!("decide odd.csv {HAMMING}")),
        ",note,a,abstained,expected_loss\n0,'=1+1,1,0,0.1\n1,\"x, \"\"y\"\"\nz\",0,0,0.1\n"
    );
}

#[test]
fn logits_go_through_the_logistic_function() {
    let sandbox = sandbox();
    sandbox.write("z.csv", format!("a,b,c\n{},0,-1000\n1000,-inf,inf\n", 9.0_f64.ln()));
    assert_eq!(
        sandbox.ok(&format!("decide z.csv --logits {HAMMING}")),
        "a,b,c,abstained,expected_loss\n1,?,0,1,0.3\n1,0,1,0,0\n"
    );
    assert_says(&sandbox.expect(0, &format!("decide p.csv --logits {HAMMING}")).1, &["leave out --logits"]);
}

/// The row is the one of the paper's Table 4.
#[test]
fn each_loss_and_penalty_reaches_its_rule() {
    let sandbox = sandbox();
    sandbox.write("row.csv", "a,b,c,d\n0.9,0.8,0.7,0.3\n");
    for (policy, expected) in [
        ("rank --cost 0.03", "1,?,?,2,2,0.09"),
        ("rank --cost 1", "1,2,3,4,0,0.47"),
        ("hamming --cost 1/K", "1,1,?,?,2,0.8"),
        // Four abstentions cost 4·4·0.3/8, and the best rival, three, costs 0.1 + 3·4·0.3/7.
        ("hamming --penalty par --cost 0.3", "?,?,?,?,4,0.6"),
        ("hamming --cap 2", "1,1,?,?,2,0.3"),
        ("subset --cost 0.1", "1,?,?,?,3,0.4"),
        ("precision --cap 0", "1,0,0,0,0,0.1"),
        // Recall is 0/0 only if no label is relevant.
        ("recall --cap 0", "1,1,1,1,0,0.0042"),
        ("recall --cap 0 --zero-division 1", "1,1,1,1,0,0"),
    ] {
        assert_eq!(
            sandbox.ok(&format!("decide row.csv --loss {policy}")).lines().nth(1),
            Some(expected),
            "{policy}"
        );
    }
}

#[test]
fn odd_settings_get_a_warning() {
    let sandbox = sandbox();
    let warnings = |arguments: &str| sandbox.expect(0, arguments).1;
    assert_says(&warnings("decide p.csv --loss hamming --cost 2"), &["useful range", "0.001 to 0.5"]);
    assert!(!warnings(&format!("decide p.csv {HAMMING}")).contains("warning"));
    sandbox.write("rare.csv", "a,b\n0.1,0.05\n0.02,0.2\n");
    assert_says(&warnings("decide rare.csv --loss f1 --cost 0.5/K"), &["--zero-division 1"]);
    assert!(!warnings("decide rare.csv --loss f1 --cost 0.5/K --zero-division 0").contains("warning"));
}

/// Enough rows for many batches.
fn long_file(last_cell: &str) -> String {
    let rows = (0..40_000).map(|row| format!("r{row},0.{:06},0.{:06}\n", row * 7_919 % 999_983, row * 13));
    format!("name,a,b\n{}last,0.5,{last_cell}\n", rows.collect::<String>())
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let sandbox = sandbox();
    sandbox.write("long.csv", long_file("0.5"));
    let run = |threads| {
        let policy = "--loss f1 --penalty par --cost 0.5/K";
        let decisions =
            sandbox.ok(&format!("decide long.csv {policy} --review-queue q.csv --threads {threads}"));
        (decisions, sandbox.read("q.csv"))
    };
    let alone = run(1);
    assert_eq!(alone.0.lines().count(), 40_002);
    assert!(alone == run(3));
}

#[test]
fn a_late_fault_leaves_no_new_file_and_the_old_one_untouched() {
    let sandbox = sandbox();
    sandbox.write("long.csv", long_file("1.5"));
    sandbox.write("out/old.csv", "precious");
    let message =
        sandbox.fails(&format!("decide long.csv {HAMMING} -o out/old.csv --review-queue out/q.parquet"));
    assert_says(&message, &["long.csv, line 40002, column \"b\""]);
    assert_eq!(sandbox.read("out/old.csv"), "precious");
    assert_eq!(std::fs::read_dir(sandbox.path("out")).unwrap().count(), 1);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = sandbox();
    sandbox.write("long.csv", long_file("0.5"));
    let mut command = sandbox.command(&format!("decide long.csv {HAMMING}"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn wrong_usage_exits_with_2() {
    let sandbox = sandbox();
    for (arguments, cause) in [
        ("", "a policy is needed"),
        ("--loss f1", "--cost is missing"),
        ("--loss haming --cost 0.2", "did you mean \"hamming\""),
        ("--loss f1 --cost -1", "from 0 upwards"),
        ("--loss f1 --penalty spe --cost 0.1", "did you mean \"sep\""),
        ("--loss f1 --policy policy.toml", "cannot be used with"),
        ("--loss f1 --cost 0.1 --abstain-as 0", "would read as an answer"),
        ("--loss f1 --cost 0.1 -o ./p.csv", "would replace an input"),
        ("--loss f1 --cost 0.1 -o d.csv --review-queue d.csv", "a file each"),
    ] {
        assert_says(&sandbox.expect(2, &format!("decide p.csv {arguments}")).1, &[cause]);
    }
    assert_eq!(sandbox.read("p.csv"), PROBABILITIES);
}

#[test]
fn csv_is_not_written_under_another_formats_name() {
    let sandbox = sandbox();
    sandbox.write("p.csv", "a,b\n0.9,0.4\n");
    for name in ["tags.feather", "tags.JSON.gz"] {
        let message = sandbox.fails(&format!("decide p.csv --loss hamming --cost 0.2 -o {name}"));
        assert!(message.contains(".csv, .tsv, .parquet") && !sandbox.path(name).exists(), "{message}");
    }
}

#[test]
fn each_row_of_a_pipe_is_answered_before_the_next_comes() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;
    use std::time::Duration;

    let sandbox = sandbox();
    let mut command = sandbox.command("decide - --id photo --cost 0.2");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, lines) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(output).lines().try_for_each(|line| sender.send(line.unwrap()))
    });
    for (number, (row, expected)) in PROBABILITIES.lines().zip(DECISIONS.lines()).enumerate().skip(1) {
        let header = if number == 1 { "photo,sea,sunset,tree\n" } else { "" };
        input.write_all(format!("{header}{row}\n").as_bytes()).unwrap();
        // The limit only ends a failing test: an answer that is held back never comes.
        let next = || lines.recv_timeout(Duration::from_secs(120)).unwrap();
        if number == 1 {
            next();
        }
        assert_eq!(next(), expected);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}
