//! Held-out probabilities beside their truth, to learn from.

use demur_core::{Observer, Warning, WarningKind};
use demur_data::DataOptions;
use ndarray::{Array2, Axis, CowArray, Ix2};

use crate::review::align::{Aligned, Rows, repeats};
use crate::review::outputs::{RESULT_COLUMNS, refuse_clash};
use crate::review::{Error, Input, Scale, TruthSource, groups};

/// Both matrices are rows × labels, and each row stands in them once.
pub(crate) struct HeldOut<'a> {
    pub(crate) labels: Vec<String>,
    pub(crate) probabilities: CowArray<'a, f64, Ix2>,
    pub(crate) truth: Array2<Option<bool>>,
    /// A number for each row's group, if a column of them was asked for.
    pub(crate) groups: Option<Vec<usize>>,
}

/// How held-out rows are to be read.
pub(crate) struct Request<'a> {
    /// The labels, if a policy pins them.
    pub(crate) wanted: Option<&'a [String]>,
    pub(crate) scale: Scale,
    pub(crate) options: &'a DataOptions,
    /// The column of groups.
    pub(crate) group: Option<&'a str>,
}

impl<'a> HeldOut<'a> {
    pub(crate) fn read(
        probabilities: Input<'a, f64>,
        source: TruthSource<'_>,
        Request { wanted, scale, options, group }: Request<'_>,
        warnings: &mut Vec<Warning>,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        // A column of customer numbers must not be taken for a label's probabilities, nor for the rows' key.
        let mut own_options = options.clone();
        if let (Some(name), Some(path)) = (group, probabilities.path())
            && !own_options.id.iter().any(|id| id == name)
            && groups::is_in_file(path, name, options)?
        {
            own_options.id.push(name.to_owned());
        }
        let mut table = probabilities.read_beside_truth(wanted, &own_options, scale, warnings, observer)?;
        if let (Some(name), None) = (group, probabilities.path())
            && !options.id.iter().any(|id| id == name)
        {
            table.spare.push(name.to_owned());
        }
        // What is learnt for these labels could never be applied to them.
        refuse_clash("a label", &table.labels, &RESULT_COLUMNS)?;
        let Aligned { mut truth, rows } =
            source.align(&mut table, Rows::Audited, options, warnings, observer)?;
        observer.check_cancelled()?;
        let mut groups = match group.map(|name| (name, groups::column(&table.ids, name))) {
            None => None,
            Some((name, Some(cells))) => Some(groups::numbers(cells.iter(), name, &table.path)?),
            Some((name, None)) => {
                let cells = groups::in_truth(source, name, options)?;
                Some(groups::numbers(rows.iter().map(|&row| &cells[row]), name, &table.path)?)
            }
        };

        if let Some(repeats) = repeats(&table)? {
            let first: Vec<usize> = (0..repeats.len()).filter(|&row| repeats[row] == repeats[0]).collect();
            if first.len() < repeats.len() {
                let message =
                    "only the first repeat is used, since a row that is counted twice is no new evidence";
                warnings.push(Warning::new(WarningKind::Matching, message));
                table.keep_rows(&first);
                truth = truth.select(Axis(0), &first);
                groups = groups.map(|groups| first.iter().map(|&row| groups[row]).collect());
            }
        }
        Ok(Self { labels: table.labels, probabilities: table.values, truth, groups })
    }
}
