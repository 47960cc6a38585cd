//! A file of decisions as a rule: 1, 0 or ? for each label, in each tested row at each level of review.

use std::collections::HashMap;
use std::path::Path;

use demur_core::{Decision, Message, Silent, Warning, quote};
use demur_decide::Answer;
use demur_decide::rule::{LevelList, Levels, Rule, TestFold};

use crate::context::Context;
use crate::experiment::data::{Data, free_name};
use crate::experiment::ready;
use crate::matching::input::id_column;
use crate::matching::predictions::read_decisions;

/// Each fold's levels.
#[derive(Debug)]
pub(crate) struct Decisions(Vec<Levels>);

impl Rule for Decisions {
    fn levels(&self, fold: &TestFold<'_>) -> Result<Levels, demur_decide::Error> {
        Ok(self.0[fold.position].clone())
    }
}

impl Decisions {
    /// Each level is lined up with the run's rows and folds as an outside model's probabilities are.
    pub(crate) fn read(path: &Path, data: &Data, warnings: &mut Vec<Warning>) -> Result<Self, Message> {
        let (context, column) = (Context::new(&Silent), free_name("level", data.column_names()));
        let file = read_decisions(path, data.labels().names(), &column, &context)
            .map_err(|error| error.message())?;
        warnings.extend(context.into_warnings());

        let (mut levels, mut places) = (Vec::<(&str, Vec<usize>)>::new(), HashMap::new());
        for (line, level) in
            id_column(&file.ids, &column).into_iter().flat_map(|cells| cells.iter()).enumerate()
        {
            let at = *places.entry(level).or_insert(levels.len());
            if at == levels.len() {
                levels.push((level, Vec::new()));
            }
            levels[at].1.push(line);
        }

        let labels = data.labels().count();
        let mut lists: Vec<_> =
            data.folds.iter().map(|fold| LevelList::new((fold.test.len(), labels))).collect();
        for (at, (level, lines)) in levels.iter().enumerate() {
            let mut part = file.with_rows(lines);
            part.path = format!("{} at level {}", path.display(), quote(level)).into();
            part.spare.push(column.clone());
            // All levels would warn of the same.
            let warnings = if at == 0 { &mut *warnings } else { &mut Vec::new() };
            for (list, answers) in lists.iter_mut().zip(ready::by_fold(&part, data, warnings)?) {
                let decisions = answers.mapv(|answer: Answer| answer.decision().unwrap_or(Decision::Abstain));
                list.push(decisions.view()).map_err(Message::from)?;
            }
        }
        Ok(Self(lists.into_iter().map(Levels::from).collect()))
    }
}
