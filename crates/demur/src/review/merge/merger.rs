//! Gathering the answers of several files, which must agree.

use std::collections::HashMap;
use std::path::Path;

use demur_core::{Decision, LabelMatrix, LabelRow, WarningKind, quote};
use demur_data::Identifiers;

use super::answers::{AnswerFile, AnswerLine};
use super::merged::{DecidedBy, MergeCounts, Merged};
use crate::Error;
use crate::context::Context;
use crate::matching::input::Table;
use crate::matching::own_columns::{BLANKS_MEAN_NO, EXPECTED_LOSS};
use crate::matching::provenance::is_provenance;
use crate::review::sheet::tag_of;

/// The positions of a file and of its line. File 0 is the decisions, which have the answers of any earlier merge.
type Source = (usize, usize);

/// The reviewers' answers for one row after another.
struct Merger<'a, 'b> {
    table: &'a Table<'b, Decision>,
    paths: Vec<&'a Path>,
    row: usize,
    /// For each label, any answer and the last line that gave it.
    given: Vec<Option<(bool, Source)>>,
    /// The labels that have one.
    answered: Vec<usize>,
    /// In a sparse row, the line that said no to all other labels, which are too many to keep one by one.
    no_to_rest: Option<Source>,
    counts: MergeCounts,
}

/// Puts the lines of each file into the rows that they are for.
pub(super) fn merge(
    table: &Table<'_, Decision>,
    files: &[(AnswerFile, Vec<usize>)],
    context: &Context<'_>,
) -> Result<Merged, Error> {
    let (mut reasons, mut lines) = (table.reasons(), Vec::new());
    let mut policy_tags: HashMap<_, String> =
        table.policy_tags().map(|(row, tag)| (row, tag.into())).collect();
    for ((file, rows), number) in files.iter().zip(1..) {
        let is_sorted = has_part_of_a_sorted_audit(file, context);
        for (position, (line, &row)) in file.lines.iter().zip(rows).enumerate() {
            reasons[row].is_audit |= line.reason.is_audit && !(is_sorted && line.reason.is_unsure);
            reasons[row].is_unsure |= line.reason.is_unsure;
            reasons[row].is_applied |= line.reason.is_applied;
            policy_tags.extend(line.row_check.as_deref().and_then(tag_of).map(|tag| (row, tag.into())));
            lines.push((row, number, position));
        }
    }
    lines.sort_unstable();

    let (labels, reviewed) = (table.labels.len(), table.reviewed(false));
    let paths = [&table.path].into_iter().chain(files.iter().map(|(file, _)| &file.path));
    let mut merger = Merger {
        table,
        paths: paths.map(AsRef::as_ref).collect(),
        row: 0,
        given: vec![None; labels],
        answered: Vec::new(),
        no_to_rest: None,
        counts: MergeCounts::default(),
    };
    let (mut lines, mut blanks) = (lines.into_iter().peekable(), vec![0; files.len()]);
    // Most rows have no answers, so a dense table starts as demur's own decisions.
    let (mut answers, mut decided_by) = match table.values.is_sparse() {
        true => (LabelMatrix::sparse(labels), LabelMatrix::sparse(labels)),
        false => (table.values.map(Decision::answer), table.values.map(unreviewed)),
    };
    for (row, decisions) in table.values.rows().enumerate() {
        merger.start(row, reviewed.as_ref().map(|reviewed| reviewed.row(row)));
        while let Some((_, file, line)) = lines.next_if(|line| line.0 == row) {
            blanks[file - 1] += merger.add(&files[file - 1].0, (file, line))?;
        }
        let outcome = |label: usize| merger.outcome(decisions.get(label), merger.given[label]);
        if table.values.is_sparse() {
            let mut named =
                [decisions.listed().map(|cell| cell.0).collect(), merger.answered.clone()].concat();
            named.sort_unstable();
            named.dedup();
            let rest = merger.outcome(decisions.unlisted().unwrap_or(Decision::Abstain), None);
            answers.push_row(named.iter().map(|&label| (label, outcome(label).0)), rest.0);
            decided_by.push_row(named.iter().map(|&label| (label, outcome(label).1)), rest.1);
        } else if !merger.answered.is_empty() || merger.no_to_rest.is_some() {
            let (answers, decided_by) = (answers.values_mut(), decided_by.values_mut());
            for (label, cell) in table.values.span(row).enumerate() {
                (answers[cell], decided_by[cell]) = outcome(label);
            }
        }
        reasons[row].is_unsure |=
            !reasons[row].is_drawn() && decisions.any(|answer| answer == Decision::Abstain);
    }
    files.iter().zip(blanks).for_each(|((file, _), blanks)| warn_of_blanks(file, blanks, context));

    let open = answers.rows().map(|row| row.count(|answer| answer.is_none()) as u64).sum();
    let ids = table.ids.names.iter().zip(&table.ids.columns);
    let ids = ids.filter(|(name, _)| !is_provenance(name) && *name != EXPECTED_LOSS);
    let (names, columns) = ids.map(|(name, cells)| (name.clone(), cells.clone())).unzip();
    Ok(Merged {
        labels: table.labels.clone(),
        ids: Identifiers { names, columns },
        answers,
        decided_by,
        audited: reasons.iter().map(|reason| reason.is_audit).collect(),
        counts: MergeCounts { open, ..merger.counts },
        warnings: Vec::new(),
        reasons,
        policy_tags,
    })
}

impl Merger<'_, '_> {
    /// Starts a row with the answers of an earlier merge, if it says which are `reviewed`.
    fn start(&mut self, row: usize, reviewed: Option<LabelRow<'_, bool>>) {
        self.answered.drain(..).for_each(|label| self.given[label] = None);
        self.row = row;
        self.no_to_rest = reviewed.is_some_and(|all| all.unlisted() == Some(true)).then_some((0, row));
        let Some(reviewed) = reviewed else { return };
        self.table.values.row(row).zip(reviewed, |label, answer, is_reviewed| {
            if let (true, Some(value)) = (is_reviewed, answer.answer()) {
                self.given[label] = Some((value, (0, row)));
                self.answered.push(label);
            }
        });
    }

    /// Takes in a line, and gives the number of labels that it was asked for and leaves open.
    fn add(&mut self, file: &AnswerFile, source: Source) -> Result<usize, Error> {
        let (line, decisions) = (&file.lines[source.1], self.table.values.row(self.row));
        line.given.iter().try_for_each(|&(label, value)| self.answer(label, value, source))?;
        let asks_all = line.lists_all || line.reason.is_audit;
        let is_about_rest = self.table.values.is_sparse() && line.has_list && asks_all;
        let is_asked = move |answer| match answer {
            Decision::Relevant => asks_all || line.reason.is_applied,
            Decision::Irrelevant => asks_all && !is_about_rest,
            Decision::Abstain => true,
        };
        // An earlier merge may have closed a label that was open when this line was written.
        let was_open = |label: usize| {
            let is_from_earlier_merge = self.given[label].is_some_and(|(_, (file, _))| file == 0);
            decisions.get(label).is_decided()
                && !is_asked(decisions.get(label))
                && line.asks_for(&self.table.labels[label]).unwrap_or(is_from_earlier_merge)
        };
        let earlier = self.answered.iter().copied().filter(|&label| is_about_rest || was_open(label));
        // A label whose column was deleted has no blank cell.
        let is_blank = |&label: &usize| {
            self.given[label].is_none_or(|(_, by)| by != source)
                && (line.has_list || file.labels.binary_search(&label).is_ok())
        };
        let blanks = Vec::from_iter(decisions.find(is_asked).chain(earlier).filter(is_blank));
        if !line.says_no_by_blanks() {
            return Ok(blanks.len());
        }
        blanks.into_iter().try_for_each(|label| self.answer(label, false, source))?;
        if is_about_rest && self.no_to_rest.replace(source).is_none() {
            self.counts.confirmed += (self.given.len() - self.answered.len()) as u64;
        }
        Ok(0)
    }

    fn answer(&mut self, label: usize, value: bool, source @ (file, line): Source) -> Result<(), Error> {
        let word = |value: bool| if value { "yes" } else { "no" };
        match (
            self.given[label].or(self.no_to_rest.map(|by| (false, by))),
            self.table.values[[self.row, label]].answer(),
        ) {
            (Some((earlier, (other_file, other_line))), _) if earlier != value => {
                let id = self
                    .table
                    .side()
                    .ids
                    .first()
                    .map(|(_, cells)| format!(" of {}", quote(&cells[self.row])));
                let fault = format!(
                    "row {} says {} for {}{}, and row {} of {} says {}; keep one answer",
                    line + 1,
                    word(value),
                    quote(&self.table.labels[label]),
                    id.unwrap_or_default(),
                    other_line + 1,
                    self.paths[other_file].display(),
                    word(earlier)
                );
                return Err(Error::file(self.paths[file], fault));
            }
            (Some(_), _) => {}
            (None, Some(decided)) if decided == value => self.counts.confirmed += 1,
            (None, Some(_)) => self.counts.corrected += 1,
            (None, None) => self.counts.answered += 1,
        }
        if self.given[label].replace((value, source)).is_none() {
            self.answered.push(label);
        }
        Ok(())
    }

    /// A label's final answer, and who decided it.
    fn outcome(&self, decided: Decision, given: Option<(bool, Source)>) -> (Option<bool>, DecidedBy) {
        match given {
            Some((value, _)) => (Some(value), DecidedBy::Reviewer),
            None if self.no_to_rest.is_some() => (Some(false), DecidedBy::Reviewer),
            None => (decided.answer(), unreviewed(decided)),
        }
    }
}

fn unreviewed(decided: Decision) -> DecidedBy {
    if decided.is_decided() { DecidedBy::Demur } else { DecidedBy::Nobody }
}

/// Warns of a file that has no answers, or that never says no and leaves `blanks` labels open.
fn warn_of_blanks(file: &AnswerFile, blanks: usize, context: &Context<'_>) {
    let says = |value| file.lines.iter().any(|line| line.given.iter().any(|given| given.1 == value));
    let fact = if file.lines.is_empty() || says(false) || file.lines.iter().any(AnswerLine::says_no_by_blanks)
    {
        return;
    } else if !says(true) {
        "has no answers; was it saved after it was filled in?".into()
    } else if blanks > 0 {
        format!(
            "never says no, and leaves {blanks} labels that were asked for blank; if a blank means no, put x in the \
             column {BLANKS_MEAN_NO}"
        )
    } else {
        return;
    };
    context.warn(WarningKind::Matching, format!("{} {fact}", file.path.display()));
}

/// Sheets without a `row_check` have their audit's opened rows by priority, so the first of those are no fair sample.
fn has_part_of_a_sorted_audit(file: &AnswerFile, context: &Context<'_>) -> bool {
    let unchecked = file.lines.iter().filter(|line| line.suggests.is_some() && line.row_check.is_none());
    let mut opened = unchecked.filter(|line| line.reason.is_audit && line.reason.is_unsure);
    let has_part = opened.any(|line| line.given.is_empty() && !line.says_no_by_blanks());
    if has_part {
        let fact =
            "lists its opened rows by priority, so they count for the audit only once all are answered";
        context.warn(WarningKind::Matching, format!("{} {fact}", file.path.display()));
    }
    has_part
}
