//! A file that pyarrow wrote. `scripts/check_parquet.py` makes it, and compares many more forms in both directions.

use demur_data::{Dataset, Format, TableReader};

use crate::support::{assert_refused, fixture, load, options, show};

fn sample(settings: &str) -> Result<Dataset, demur_data::Error> {
    Dataset::load(fixture("pyarrow.parquet"), &options(settings))
}

#[test]
fn every_type_of_column_is_read() {
    assert_eq!(
        show(&sample("labels=tags id=hash ignore=answer").unwrap()),
        "#hash|#day|size|price|~town|flag|+sea|+sunset / 18446744073709551615|2024-03-14|0.5|12.34|Genève|1|1|1 \
         / 7|2024-03-15|?|-0.5|?|0|0|0 / 8||-2|?|NA|?|?|?"
    );
}

#[test]
fn booleans_and_words_are_label_values() {
    let labels = |choice: &str| {
        let labels = sample(&format!("labels={choice} ignore=tags")).unwrap().labels;
        (labels.names().join(","), labels.values().iter().copied().collect::<Vec<_>>())
    };
    assert_eq!(labels("flag"), ("flag".into(), vec![Some(true), Some(false), None]));
    assert_eq!(labels("answer"), ("answer".into(), vec![Some(false), Some(true), Some(true)]));
}

#[test]
fn faults_name_the_row_and_the_column() {
    assert_refused(sample("labels=flag,size ignore=tags"), &["row 1, column \"size\""]);
    assert_refused(sample("labels=flag"), &["column \"tags\"", "`ignore`"]);
    assert_refused(load("a.parquet", "x,y\n1,0\n", ""), &["not Parquet"]);
}

#[test]
fn the_content_tells_the_format() {
    let folder = crate::support::Folder::new();
    let path = folder.write("misnamed.csv", std::fs::read(fixture("pyarrow.parquet")).unwrap());
    assert_eq!(TableReader::open(path, &Default::default()).unwrap().format(), Format::Parquet);
}
