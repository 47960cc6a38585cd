//! Reading a table in each of the ways that the commands do.

use std::path::Path;

use demur_data::{DataOptions, Dataset, Error, FeatureReader, LabelChoice, TableReader, Truth};

/// The input less its last byte, and the options that this byte chooses. Each choice is like `labels=last:1 id=a`.
pub fn with_options<'a>(input: &'a [u8], choices: &[&str]) -> (&'a [u8], DataOptions) {
    let (&choice, text) = input.split_last().unwrap_or((&0, input));
    let mut options = DataOptions::default();
    for setting in choices[usize::from(choice) % choices.len()].split_whitespace() {
        let (key, value) = setting.split_once('=').unwrap();
        match key {
            "decimal" => options.decimal = Some(value.parse().unwrap()),
            "delimiter" => options.delimiter = Some(value.parse().unwrap()),
            "encoding" => options.encoding = Some(value.parse().unwrap()),
            "fold_column" => options.fold_column = Some(value.into()),
            "header_line" => options.header_line = Some(value.parse().unwrap()),
            "label_values" => options.label_values = Some(value.parse().unwrap()),
            "labels" => options.labels = Some(value.parse().unwrap()),
            "list_separator" => options.list_separator = Some(value.parse().unwrap()),
            "long" => options.long = Some(value.parse().unwrap()),
            "nominal" => options.nominal = vec![value.into()],
            _ => panic!("{key} is no option"),
        }
    }
    (text, options)
}

/// Reads the file cell by cell, as a data set, as the truth and as a model's features.
pub fn read(path: &Path, options: &DataOptions) {
    let names_file = |error: Error| assert!(error.to_string().contains("sample."), "{error}");
    if let Err(error) = read_cells(path, options).and_then(|()| read_dataset(path, options)) {
        names_file(error);
    }
}

fn read_cells(path: &Path, options: &DataOptions) -> Result<(), Error> {
    let mut reader = TableReader::open(path, &options.table())?;
    _ = reader.declared();
    // A few bytes of a sparse format can stand for very many cells.
    let columns = reader.names().len().min(16);
    while let Some(batch) = reader.next_batch()? {
        for row in 0..batch.rows() {
            for column in 0..columns {
                _ = (batch.text(row, column), batch.number(row, column), batch.label(row, column));
            }
        }
    }
    Ok(())
}

fn read_dataset(path: &Path, options: &DataOptions) -> Result<(), Error> {
    let dataset = Dataset::load(path, options)?;
    assert_eq!(dataset.summary(10).rows, dataset.features.rows());
    assert_eq!(dataset.labels.rows(), dataset.features.rows());

    // A data set makes columns of a model's lists of scores, and a truth does not. Only `other=` lets both be labels.
    let table = TableReader::open(path, &options.table())?;
    let are_scores = matches!(options.labels, Some(LabelChoice::First(_) | LabelChoice::Last(_)))
        && options.label_values.is_some()
        && dataset.labels.names().iter().any(|name| table.position(name).is_none());
    let truth = Truth::from_table(table, options)?;
    assert!(are_scores || truth.labels == dataset.labels, "{:?}, {:?}", truth.labels, dataset.labels);

    let mut rows = 0;
    FeatureReader::from_table(
        TableReader::open(path, &options.table())?,
        dataset.features.columns(),
        options,
    )?
    .map_batches(
        |batch| Ok::<_, Error>(batch.features.rows()),
        |count| {
            rows += count;
            Ok(())
        },
    )?;
    assert_eq!(rows, dataset.rows());

    survives_saving(&dataset, &path.with_file_name("saved.arff"));
    Ok(())
}

/// ARFF can hold all of a data set, so what is written must read back the same.
fn survives_saving(dataset: &Dataset, path: &Path) {
    _ = std::fs::remove_file(path.with_extension("xml"));
    if dataset.save(path, &Default::default()).is_err() {
        return;
    }
    let again = Dataset::load(path, &DataOptions::default()).unwrap();
    assert_eq!(again.labels, dataset.labels);
    // A column of images' names comes back as an identifier.
    if again.features.columns() == dataset.features.columns() {
        let [now, then] = [&again, dataset].map(|dataset| dataset.features.matrix().to_dense());
        assert!(now.iter().zip(&then).all(|(now, then)| now == then || (now.is_nan() && then.is_nan())));
    }
}
