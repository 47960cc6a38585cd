//! Gathering the answers of several files, which must agree.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use demur_core::{LabelMatrix, WarningKind, quote};
use demur_data::Identifiers;
use demur_decide::Answer;

use super::answers::{AnswerFile, AnswerLine};
use super::merged::{DecidedBy, MergeCounts, Merged};
use super::tags::Given;
use crate::Error;
use crate::context::Context;
use crate::matching::input::Table;
use crate::matching::own_columns::{BLANKS_MEAN_NO, EXPECTED_LOSS};
use crate::matching::provenance::{Reason, is_provenance};
use crate::review::sheet::tag_of;

/// Where an answer came from, for the message if another contradicts it.
#[derive(Clone, Copy)]
struct Source {
    /// A position among the merger's files.
    file: usize,
    /// From 1, below the header.
    row: usize,
}

pub(super) struct Merger<'a, 'b> {
    table: &'a Table<'b, Answer>,
    files: Vec<PathBuf>,
    /// The reviewers' answers, by row and label.
    given: BTreeMap<(usize, usize), (bool, Source)>,
    /// The sparse rows in which a reviewer said no to every label that has no answer there.
    whole: HashMap<usize, Source>,
    reasons: Vec<Reason>,
    /// For each row that was on a sheet with an audit, the hash of the policy.
    policy_tags: HashMap<usize, String>,
    counts: MergeCounts,
}

impl<'a, 'b> Merger<'a, 'b> {
    pub(super) fn refuse_ranking(table: &Table<'_, Answer>) -> Result<(), Error> {
        if table.values.values().iter().any(|answer| matches!(answer, Answer::Position(_))) {
            return Err(Error::usage("a ranking has no labels to answer; decide under another loss"));
        }
        Ok(())
    }

    pub(super) fn new(table: &'a Table<'b, Answer>) -> Self {
        let mut merger = Self {
            table,
            files: vec![table.path.clone()],
            given: BTreeMap::new(),
            whole: HashMap::new(),
            reasons: table.reasons(),
            policy_tags: table.policy_tags().map(|(row, tag)| (row, tag.into())).collect(),
            counts: MergeCounts::default(),
        };
        for (row, reviewed) in table.reviewed(false).iter().flat_map(LabelMatrix::rows).enumerate() {
            let source = Source { file: 0, row: row + 1 };
            table.values.row(row).zip(reviewed, |label, answer, is_reviewed| {
                if let (true, Answer::Label(value)) = (is_reviewed, answer) {
                    merger.given.insert((row, label), (value, source));
                }
            });
            merger.whole.extend((reviewed.unlisted() == Some(true)).then_some((row, source)));
        }
        merger
    }

    /// Takes in a file whose lines are for these rows.
    pub(super) fn add(
        &mut self,
        file: &AnswerFile,
        rows: &[usize],
        context: &Context<'_>,
    ) -> Result<(), Error> {
        self.files.push(file.path.clone());
        let is_sorted = has_part_of_a_sorted_audit(file);
        if is_sorted {
            let message = format!(
                "{} lists its opened rows by priority, so they count for the audit only once all are answered",
                file.path.display()
            );
            context.warn(WarningKind::Matching, message);
        }
        let (mut has_yes, mut has_no, mut has_list, mut blanks_left) = (false, false, false, 0);
        for (position, (line, &row)) in file.lines.iter().zip(rows).enumerate() {
            let source = Source { file: self.files.len() - 1, row: position + 1 };
            let reason = &mut self.reasons[row];
            reason.is_audit |= line.reason.is_audit && !(is_sorted && line.reason.is_unsure);
            reason.is_unsure |= line.reason.is_unsure;
            reason.is_applied |= line.reason.is_applied;
            self.policy_tags.extend(line.row_check.as_deref().and_then(tag_of).map(|tag| (row, tag.into())));

            let mut given = line.given.clone();
            let blanks = self.asked_and_blank(file, line, row);
            has_list |= line.has_list;
            if line.blanks_mean_no || line.has_list {
                given.extend(blanks.into_iter().map(|label| Given { label, value: false }));
            } else {
                blanks_left += blanks.len();
            }
            for answer in given {
                has_yes |= answer.value;
                has_no |= !answer.value;
                self.answer(row, answer, source)?;
            }
            if self.is_about_unlisted(line) && !self.whole.contains_key(&row) {
                self.counts.confirmed += (self.table.labels.len() - self.given_in(row).count()) as u64;
                self.whole.insert(row, source);
                has_no = true;
            }
        }

        let path = file.path.display();
        let message = match (has_yes, has_no) {
            (false, false) if !file.lines.is_empty() => {
                format!("{path} has no answers; was it saved after it was filled in?")
            }
            (true, false) if blanks_left > 0 && !has_list => format!(
                "{path} never says no, and leaves {blanks_left} labels that were asked for blank; if a blank means \
                 no, put x in the column {BLANKS_MEAN_NO}"
            ),
            _ => return Ok(()),
        };
        context.warn(WarningKind::Matching, message);
        Ok(())
    }

    /// The labels that a line was to answer and did not. One whose column was deleted has no blank cell.
    fn asked_and_blank(&self, file: &AnswerFile, line: &AnswerLine, row: usize) -> Vec<usize> {
        let decisions = self.table.values.row(row);
        let is_asked = move |answer: Answer| {
            line.reason.is_audit
                || line.lists_all
                || answer == Answer::Abstain
                || line.reason.is_applied && answer == Answer::Label(true)
        };
        let answered: HashSet<usize> = line.given.iter().map(|answer| answer.label).collect();
        if self.is_about_unlisted(line) {
            let named = decisions.find(|answer| answer != Answer::Label(false));
            let named = named.chain(self.given_in(row).map(|(label, _)| label));
            return named.filter(|label| !answered.contains(label)).collect();
        }
        let has_cell = |label: &usize| line.has_list || file.labels.binary_search(label).is_ok();
        decisions.find(is_asked).filter(|label| has_cell(label) && !answered.contains(label)).collect()
    }

    /// Whether a line says no to all the labels that a sparse row does not list, which are too many to keep one by one.
    fn is_about_unlisted(&self, line: &AnswerLine) -> bool {
        self.table.values.is_sparse() && (line.lists_all || line.has_list && line.reason.is_audit)
    }

    fn given_in(&self, row: usize) -> impl Iterator<Item = (usize, bool)> {
        self.given.range((row, 0)..(row + 1, 0)).map(|(&(_, label), &(value, _))| (label, value))
    }

    fn answer(&mut self, row: usize, Given { label, value }: Given, source: Source) -> Result<(), Error> {
        let word = |value: bool| if value { "yes" } else { "no" };
        let unlisted = || self.whole.get(&row).map(|&first| (false, first));
        match self.given.get(&(row, label)).copied().or_else(unlisted) {
            Some((earlier, _)) if earlier == value => return Ok(()),
            Some((earlier, first)) => {
                let id =
                    self.table.side().ids.first().map(|(_, cells)| format!(" of {}", quote(&cells[row])));
                let fault = format!(
                    "row {} says {} for {}{}, and row {} of {} says {}; keep one answer",
                    source.row,
                    word(value),
                    quote(&self.table.labels[label]),
                    id.unwrap_or_default(),
                    first.row,
                    self.files[first.file].display(),
                    word(earlier)
                );
                return Err(Error::file(&self.files[source.file], fault));
            }
            None => {}
        }
        self.given.insert((row, label), (value, source));
        match self.table.values[[row, label]] {
            Answer::Label(decided) if decided == value => self.counts.confirmed += 1,
            Answer::Label(_) => self.counts.corrected += 1,
            _ => self.counts.answered += 1,
        }
        Ok(())
    }

    /// Each label's answer, and who decided it.
    fn outcomes(&self) -> LabelMatrix<'static, (Option<bool>, DecidedBy)> {
        let mut outcomes = self.table.values.empty_like(self.table.labels.len());
        let mut cells = Vec::new();
        for (row, decisions) in self.table.values.rows().enumerate() {
            let is_whole = self.whole.contains_key(&row);
            let own = |answer: Answer| match answer {
                _ if is_whole => (Some(false), DecidedBy::Reviewer),
                Answer::Label(value) => (Some(value), DecidedBy::Demur),
                _ => (None, DecidedBy::Nobody),
            };
            cells
                .extend(self.given_in(row).map(|(label, value)| (label, (Some(value), DecidedBy::Reviewer))));
            cells.extend(decisions.listed().map(|(label, answer)| (label, own(answer))));
            cells.sort_by_key(|&(label, _)| label);
            cells.dedup_by_key(|&mut (label, _)| label);
            outcomes.push_row(cells.drain(..), own(decisions.unlisted().unwrap_or(Answer::Abstain)));
        }
        outcomes
    }

    pub(super) fn finish(mut self) -> Merged {
        let outcomes = self.outcomes();
        let (answers, decided_by) = (outcomes.map(|(answer, _)| answer), outcomes.map(|(_, by)| by));
        self.counts.open = answers.rows().map(|row| row.count(|answer| answer.is_none()) as u64).sum();
        for (reason, decisions) in self.reasons.iter_mut().zip(self.table.values.rows()) {
            reason.is_unsure |= !reason.is_drawn() && decisions.any(|answer| answer == Answer::Abstain);
        }
        let mut ids = Identifiers::default();
        for (name, cells) in self.table.ids.names.iter().zip(&self.table.ids.columns) {
            if !is_provenance(name) && name != EXPECTED_LOSS {
                ids.names.push(name.clone());
                ids.columns.push(cells.clone());
            }
        }
        Merged {
            labels: self.table.labels.clone(),
            ids,
            answers,
            decided_by,
            audited: self.reasons.iter().map(|reason| reason.is_audit).collect(),
            counts: self.counts,
            warnings: Vec::new(),
            reasons: self.reasons,
            policy_tags: self.policy_tags,
        }
    }
}

/// Sheets without a `row_check` have their audit's opened rows by priority, so the first of those are no fair sample.
fn has_part_of_a_sorted_audit(file: &AnswerFile) -> bool {
    file.lines.iter().any(|line| {
        let is_answered = !line.given.is_empty() || line.blanks_mean_no || line.has_list;
        line.suggests.is_some()
            && line.row_check.is_none()
            && line.reason.is_audit
            && line.reason.is_unsure
            && !is_answered
    })
}
