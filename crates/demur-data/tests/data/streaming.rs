//! Files of many blocks: no row is lost at a cut, and threads change nothing.

use demur_core::Column;
use demur_data::{Dataset, Error, TableReader};

use crate::support::{Folder, assert_mentions, assert_refused, features, load, options};

const ROWS: usize = 3000;

/// Each row takes two lines, and the first category in order of name comes last.
fn long_table() -> String {
    let note = "a \"\"long\"\", note\r\n".to_owned() + &"é".repeat(150);
    let rows = (0..ROWS).map(|row| format!("\"{note}\",{row},c{},{}\r\n", 9 - row * 10 / ROWS, row % 2));
    "note,x,colour,y\r\n".to_owned() + &rows.collect::<String>()
}

#[test]
fn rows_and_categories_are_the_same_on_any_number_of_threads() {
    let folder = Folder::new();
    let path = folder.write("a.csv", long_table());
    let on = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Dataset::load(&path, &options("labels=y id=note")).unwrap())
    };
    let dataset = on(1);
    assert!(dataset == on(3));
    let expected = (0..ROWS).flat_map(|row| [row as f64, (9 - row * 10 / ROWS) as f64]);
    assert!(dataset.features.matrix().to_dense().into_iter().eq(expected));
    assert!(dataset.ids.columns[0].iter().all(|note| note.starts_with("a \"long\", note\r\né")));
}

#[test]
fn the_first_fault_is_reported_with_its_true_line() {
    let text = long_table().replace(",1500,", ",oops,").replace(",2900,", ",");
    assert_refused(load("a.csv", text, "labels=y id=note"), &["line 3002, column \"x\"", "oops"]);
    let rows = format!("0.5,1 % {}\r\n", "-".repeat(300)).repeat(ROWS);
    let text = format!("@relation r\r\n@attribute x real\r\n@attribute y {{0,1}}\r\n@data\r\n{rows}0.5,2");
    assert_refused(load("a.arff", text, "labels=y"), &["line 3005, column \"y\""]);
}

#[test]
fn peeking_takes_no_rows_away() {
    let folder = Folder::new();
    let mut reader = TableReader::open(folder.write("a.csv", long_table()), &Default::default()).unwrap();
    let (peeked, x) = (reader.peek().unwrap().unwrap().rows(), reader.find("X").unwrap());
    let mut values = Vec::new();
    while let Some(batch) = reader.next_batch().unwrap() {
        values.extend(batch.numbers(&[x]).unwrap());
    }
    assert!(0 < peeked && peeked < ROWS / 2);
    assert!(values.into_iter().eq((0..ROWS).map(|row| row as f64)));
}

#[test]
fn a_models_features_are_found_by_name_and_unknown_categories_are_missing() {
    let folder = Folder::new();
    let columns = [Column::nominal("colour", vec!["red".into(), "blue".into()]), Column::numeric("x")];
    let open = |text: &str| features(folder.write("a.csv", text), &columns, "id=id");
    let mut reader = open("x,other,id,colour\n1,junk,a,blue\n2,,b,pink\n").unwrap();
    let mut batches = Vec::new();
    let keep = |batch| {
        batches.push(batch);
        Ok(())
    };
    reader.map_batches(Ok::<_, Error>, keep).unwrap();
    assert_eq!(batches[0].features.matrix().to_dense().to_string(), "[[1, 1],\n [NaN, 2]]");
    assert!(batches[0].ids.columns[0].iter().eq(["a", "b"]));
    assert_mentions(&reader.warnings(), "such as \"pink\"");
    assert_refused(open("id,x\na,1\n"), &["no column \"colour\", which the model needs"]);
}

/// A writer that waits for the answer to each row would wait for ever, were any row held back.
#[cfg(unix)]
#[test]
fn a_live_pipe_hands_on_each_row_before_the_next_comes() {
    use std::io::Write;
    use std::os::fd::AsRawFd;
    use std::time::Duration;

    let forms = [
        ["id;p\r\na;0,25\r\n", "b;0,5\r\n\"c\n", "c\";1\n"],
        ["{\"p\":0.25}\n", "{\"p\":0.5}\n{\"p", "\":1}\n"],
    ];
    for pieces in forms {
        let (pipe, mut writer) = std::io::pipe().unwrap();
        let (answer, answers) = std::sync::mpsc::channel();
        let reading = std::thread::spawn(move || {
            let options = demur_data::TableOptions { live: true, ..Default::default() };
            let mut table = TableReader::open(format!("/dev/fd/{}", pipe.as_raw_fd()), &options)?;
            let column = table.find("p")?;
            table.peek()?;
            let consume = |numbers: demur_core::ndarray::Array2<f64>| {
                numbers.iter().for_each(|&number| answer.send(number).unwrap());
                Ok(())
            };
            table.map_batches(|batch| batch.numbers(&[column]), consume)
        });
        for (piece, expected) in pieces.into_iter().zip([0.25, 0.5, 1.0]) {
            writer.write_all(piece.as_bytes()).unwrap();
            assert_eq!(answers.recv_timeout(Duration::from_secs(120)), Ok(expected), "{piece}");
        }
        writer.write_all(b"{\"new\":1}\n").unwrap();
        drop(writer);
        let fault =
            if pieces[0].starts_with('{') { "line 4: the key \"new\"" } else { "line 6: the row has 1 of 2" };
        assert_refused(reading.join().unwrap(), &[fault]);
    }
}

#[test]
fn short_sparse_lines_come_in_batches_that_fit_in_memory_as_dense_rows() {
    const WIDTH: usize = 20_000;
    let attributes: String = (0..WIDTH).map(|number| format!("@attribute a{number} real\n")).collect();
    let rows = |line: fn(usize) -> String| (0..WIDTH).map(line).collect::<String>();
    let folder = Folder::new();
    for path in [
        folder.write("a.svm", rows(|row| format!("{row}:0.5\n"))),
        folder.write("mac.svm", rows(|row| format!("{row}:0.5\r"))),
        folder.write("a.arff", format!("{attributes}@data\n{}", rows(|row| format!("{{{row} 0.5}}\r\n")))),
    ] {
        let (mut reader, mut seen) = (TableReader::open(&path, &Default::default()).unwrap(), 0);
        while let Some(batch) = reader.next_batch().unwrap() {
            assert!(batch.rows() * WIDTH < 5_000_000, "{} rows", batch.rows());
            assert!((0..batch.rows()).all(|row| batch.number(row, seen + row).unwrap() == 0.5));
            seen += batch.rows();
        }
        assert_eq!(seen, WIDTH);
    }
}
