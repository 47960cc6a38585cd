//! Means over the folds, by polars.

use std::path::Path;

use polars::prelude::{Column, DataFrame, PolarsResult};

use super::columns::Table;
use super::row::{Cell, Cells, Row, Source};
use crate::Error;

/// The column whose standard deviation over the folds is given too, as `sd`.
const WITH_SD: &str = "generalised_loss";

/// One row for each distinct combination of the columns `by`, in the order in which they first appear.
///
/// A number is the mean over the rows that have it. Names and counts are those of the group's first row.
pub fn mean_over_folds<Fold: Table, Mean: Table>(folds: &[Fold], by: &[&str]) -> Result<Vec<Mean>, Error> {
    let folds: Vec<Cells<'_>> = folds.iter().map(Fold::cells).collect();
    let Some(first) = folds.first() else { return Ok(Vec::new()) };
    let mut names: Vec<String> = first.iter().map(|(name, _)| name.to_string()).collect();
    names.push("sd".to_owned());

    // polars' own pool would ignore the number of threads, and have none after a fork. It can do without the pool
    // only on a thread that belongs to no other.
    let on_own_thread = || {
        polars_async::executor::ALLOW_RAYON_THREADS.set(false);
        means(&folds, by).expect("polars can group and average columns of equal length")
    };
    let means = std::thread::scope(|scope| scope.spawn(on_own_thread).join());
    let means = means.unwrap_or_else(|panic| std::panic::resume_unwind(panic));

    let path = Path::new(Mean::FILE);
    let parse =
        |(cells, number)| Mean::parse(&Row { path, number, names: &names, source: Source::Memory(cells) });
    means.into_iter().zip(1..).map(parse).collect()
}

#[expect(deprecated, reason = "the alternative is the feature `lazy`, which takes minutes to build")]
fn means<'a>(rows: &[Cells<'a>], by: &[&str]) -> PolarsResult<Vec<Cells<'a>>> {
    let is_averaged = |(name, cell): &(&str, Cell<'_>)| matches!(cell, Cell::Number(_)) && !by.contains(name);
    let needed = rows[0].iter().enumerate().filter(|(_, named)| is_averaged(named) || by.contains(&named.0));
    let frame = DataFrame::new(rows.len(), needed.map(|(at, _)| column(rows, at)).collect())?;
    let groups = frame.group_by_stable(by.iter().copied())?;
    let (means, least, most) = (groups.mean()?, groups.min()?, groups.max()?);
    let numbers = |frame: &DataFrame, name: String| PolarsResult::Ok(frame.column(&name)?.f64()?.to_vec());

    let firsts = groups.get_groups().iter().map(|group| rows[group.first() as usize].clone());
    let mut averaged: Vec<Cells<'a>> = firsts.collect();
    for (at, (name, _)) in rows[0].iter().enumerate().filter(|(_, named)| is_averaged(named)) {
        let (least, most) = (numbers(&least, format!("{name}_min"))?, numbers(&most, format!("{name}_max"))?);
        for (group, mean) in numbers(&means, format!("{name}_mean"))?.into_iter().enumerate() {
            // Three times 0.1, divided by 3, is not 0.1.
            averaged[group][at].1 =
                Cell::Number(if least[group] == most[group] { least[group] } else { mean });
        }
    }
    let mut sds = vec![None; averaged.len()];
    if frame.column(WITH_SD).is_ok() {
        sds = numbers(&groups.select([WITH_SD]).std(1)?, format!("{WITH_SD}_agg_std"))?;
    }
    averaged.iter_mut().zip(sds).for_each(|(cells, sd)| cells.push(("sd", Cell::Number(sd))));
    Ok(averaged)
}

fn column(rows: &[Cells<'_>], at: usize) -> Column {
    let (mut texts, mut numbers) = (Vec::new(), Vec::new());
    for row in rows {
        match &row[at].1 {
            Cell::Text(text) => texts.push(text.as_ref()),
            Cell::Count(count) => numbers.push(count.map(|count| count as f64)),
            Cell::Number(number) => numbers.push(*number),
        }
    }
    let name = rows[0][at].0.into();
    if texts.is_empty() { Column::new(name, numbers) } else { Column::new(name, texts) }
}
