//! Models that step together, so that they share each product with the design matrix.

use demur_core::Cancelled;
use rayon::prelude::*;

use super::descent::Descent;
use super::design::{Design, Moments, Summand};
use super::loss::{self, Line};
use super::preconditioner::Curvature;
use super::products::{Vectors, interleave, separate};
use crate::progress::{Progress, concat};
use crate::simd::{Aligned, LANES, lanes_for};

/// How often a model may restart with a new preconditioner.
const MAX_RESTARTS: usize = 30;

/// After this many rounds on a diagonal preconditioner, a model gets the whole Hessian if that can be factored.
const DIAGONAL_RESTARTS: usize = 5;

/// To deal the models that are left into fewer lanes takes about a step's time. That pays only if they are slow ones.
const STEPS_BEFORE_REGROUPING: usize = 6;

/// Runs the descent that `begin` makes of each task, and keeps what `keep` makes of it. Each gets the same bits whatever
/// others come with it. The batches are made for so many `threads`.
pub(crate) fn minimise<'a, Task: Sync, T: Send>(
    design: &Design,
    tasks: &[Task],
    threads: usize,
    progress: &Progress<'_>,
    begin: impl Fn(&Task) -> Descent<'a> + Sync,
    keep: impl Fn(&Task, Descent<'a>) -> Result<T, Cancelled> + Sync,
) -> Result<Vec<T>, Cancelled> {
    let of_batch = |spare: &mut Spare, tasks: &[Task]| {
        let mut descents = Vec::from_iter(tasks.iter().map(&begin));
        minimise_batch(design, &mut descents, spare, progress)?;
        tasks.iter().zip(descents).map(|(task, descent)| keep(task, descent)).collect()
    };
    let batches = tasks.par_chunks(design.shape.batch_size(tasks.len(), threads));
    concat(batches.with_min_len(if threads > 1 { 1 } else { tasks.len() }).map_init(Vec::new, of_batch))
}

/// The vectors of groups that have finished, which saves the page faults of new ones.
type Spare = Vec<Aligned>;

/// Runs the descents until they converge or give up.
fn minimise_batch(
    design: &Design,
    descents: &mut [Descent<'_>],
    spare: &mut Spare,
    progress: &Progress<'_>,
) -> Result<(), Cancelled> {
    let (shape, width) = (design.shape, descents[0].weights.len());
    let mut factored = shape.starts_factored(width);
    for round in 0..MAX_RESTARTS {
        let open = Vec::from_iter(descents.iter_mut().filter(|descent| !descent.converged));
        if open.is_empty() {
            break;
        }
        // A new Hessian costs about as much as width / 4 steps; a new diagonal is cheap, but loses the history.
        let steps = if factored { (width / 4).max(12) } else { 10 << round.min(5) };
        let groups = descend(design, open, width, steps, spare, progress)?;
        factored |= round + 1 >= DIAGONAL_RESTARTS && shape.can_factor(width);
        for mut group in groups {
            group.verify_convergence(width, factored, progress)?;
            spare.extend([group.vectors.rows, group.scores, group.weights]);
        }
    }
    Ok(())
}

/// Takes up to `steps` steps, and marks the descents that seem to have converged.
fn descend<'a, 'b>(
    design: &'a Design,
    mut descents: Vec<&'a mut Descent<'b>>,
    width: usize,
    steps: usize,
    spare: &mut Spare,
    progress: &Progress<'_>,
) -> Result<Vec<Group<'a, 'b>>, Cancelled> {
    let take_gradients = |groups: &mut [Group<'_, '_>]| {
        design.column_sums(0..width, Summand::Values, &mut moving(groups));
        for group in groups {
            group.choose_directions(width, group.vectors.columns_in(width, &group.moving));
        }
    };
    let starts = Vec::from_iter(descents.iter_mut().filter_map(|descent| descent.start.take()));
    let mut groups =
        Group::deal(design, descents, &Vec::from_iter(starts.iter().map(|start| &start.scores[..])), spare);
    if starts.is_empty() {
        take_gradients(&mut groups);
    }
    for (group, starts) in groups.iter_mut().zip(starts.chunks(LANES)) {
        group.choose_directions(width, starts.iter().map(|start| start.gradient.clone()).collect());
    }

    let mut stopped = Vec::new();
    for step in 0..steps {
        progress.check_cancelled()?;
        let count: usize = groups.iter().map(|group| group.moving.len()).sum();
        if count == 0 {
            break;
        }
        // A group costs about as much as sixteen of its lanes do.
        let cost: usize = moving(&mut groups).iter().map(|vectors| LANES + vectors.lanes).sum();
        let least_cost: usize = (0..count).step_by(LANES).map(|dealt| LANES + lanes_for(count - dealt)).sum();
        if step >= STEPS_BEFORE_REGROUPING && 4 * least_cost <= 3 * cost {
            let (mut going_on, mut scores) = (Vec::new(), Vec::new());
            for Group { descents, moving, vectors, scores: all, .. } in groups {
                for ((lane, descent), own) in
                    descents.into_iter().enumerate().zip(separate(&all, vectors.lanes))
                {
                    if moving.contains(&lane) {
                        going_on.push(descent);
                        scores.push(own);
                    } else {
                        stopped.push((descent, own));
                    }
                }
            }
            groups = Group::deal(design, going_on, &scores, spare);
            groups.iter_mut().for_each(|group| group.set_directions(width));
        }
        design.scores(width, &mut moving(&mut groups));
        groups.iter_mut().filter(|group| !group.moving.is_empty()).for_each(|group| group.line_search(width));
        take_gradients(&mut groups);
    }
    let (descents, scores): (_, Vec<_>) = stopped.into_iter().unzip();
    groups.extend(Group::deal(design, descents, &scores, spare));
    Ok(groups)
}

fn moving<'a>(groups: &'a mut [Group<'_, '_>]) -> Vec<&'a mut Vectors> {
    groups.iter_mut().filter(|group| !group.moving.is_empty()).map(|group| &mut group.vectors).collect()
}

/// Up to sixteen models, each in a lane.
struct Group<'a, 'b> {
    design: &'a Design,
    descents: Vec<&'a mut Descent<'b>>,
    /// The lanes of those that have yet to converge.
    moving: Vec<usize>,
    /// By turns the directions with their changes of the scores, and the residuals with their gradients.
    vectors: Vectors,
    signs: Vec<i8>,
    scores: Aligned,
    /// The rows' weights in the Hessian.
    weights: Aligned,
}

impl<'a, 'b> Group<'a, 'b> {
    /// Groups that hold their residuals. `scores` are those of all descents, or of none.
    fn deal(
        design: &'a Design,
        mut descents: Vec<&'a mut Descent<'b>>,
        scores: &[impl AsRef<[f32]>],
        spare: &mut Spare,
    ) -> Vec<Self> {
        let (mut groups, width) = (Vec::new(), descents.first().map_or(0, |first| first.weights.len()));
        while !descents.is_empty() {
            let descents = Vec::from_iter(descents.drain(..LANES.min(descents.len())));
            let lanes = lanes_for(descents.len());
            let mut signs = vec![0; lanes * design.shape.rows];
            spare.retain(|old| old.len() == signs.len());
            let [rows, own, weights] =
                [(); 3].map(|()| spare.pop().unwrap_or_else(|| Aligned::zeros(signs.len())));
            let mut vectors =
                Vectors { lanes, columns: Aligned::zeros(lanes * design.shape.columns()), rows };
            interleave(&Vec::from_iter(descents.iter().map(|descent| descent.signs)), &mut signs);
            match scores.chunks(LANES).nth(groups.len()) {
                Some(scores) => interleave(scores, &mut vectors.rows),
                None => vectors
                    .set_columns(width, descents.iter().map(|descent| &descent.weights[..]).enumerate()),
            }
            let moving = (0..descents.len()).collect();
            groups.push(Self { design, descents, moving, vectors, signs, scores: own, weights });
        }
        if scores.is_empty() {
            design.scores(width, &mut moving(&mut groups));
        }
        for Self { vectors, signs, scores, weights, .. } in &mut groups {
            std::mem::swap(scores, &mut vectors.rows);
            loss::evaluate(design.loss, signs, scores, &mut vectors.rows, weights);
        }
        groups
    }

    /// Takes the gradient of each model that moves, and leaves the next directions in the columns.
    fn choose_directions(&mut self, width: usize, gradients: Vec<Vec<f64>>) {
        let mut gradients = gradients.into_iter();
        self.moving.retain(|&lane| {
            self.descents[lane].choose_direction(self.design, gradients.next().expect("one for each lane"))
        });
        self.set_directions(width);
    }

    fn set_directions(&mut self, width: usize) {
        let directions = self.moving.iter().map(|&lane| (lane, &self.descents[lane].direction[..]));
        self.vectors.set_columns(width, directions);
    }

    /// Moves each model to near the minimum along its direction, and replaces the scores' changes by the residuals.
    fn line_search(&mut self, width: usize) {
        let Self { design, descents, moving, vectors, signs, scores, weights } = self;
        let curvatures = loss::curvatures(vectors.lanes, weights, &vectors.rows);
        let residuals = weights;
        let mut searches = Vec::from_iter(
            moving.iter().map(|&lane| (lane, descents[lane].line_search(design, curvatures[lane].into()))),
        );
        let mut line = Line { loss: design.loss, lanes: vectors.lanes, steps: [0.0; LANES] };
        let derivatives = loop {
            searches.iter().for_each(|(lane, search)| line.steps[*lane] = search.step as f32);
            let derivatives = loss::directional_derivatives(line, signs, scores, &vectors.rows, residuals);
            searches.retain_mut(|(lane, search)| search.refine(derivatives[*lane]));
            if searches.is_empty() {
                break derivatives;
            }
        };
        loss::advance(line, scores, &mut vectors.rows, residuals);
        let labels = design.shape.head..width;
        let follows = !labels.is_empty() && moving.iter().any(|&lane| descents[lane].follows_labels());
        if follows {
            design.column_sums(labels, Summand::Squares, &mut [vectors]);
        }
        for &lane in moving.iter() {
            let square = |column: usize| f64::from(vectors.columns[column * vectors.lanes + lane]);
            descents[lane].take_step(design, line.steps[lane].into(), derivatives[lane].weight, square);
        }
        std::mem::swap(residuals, &mut vectors.rows);
    }

    /// Holds each claim of convergence against the Hessian's present diagonal, since an old preconditioner can
    /// hide a slope in a direction that has flattened. Gives those that go on a new preconditioner.
    fn verify_convergence(
        &mut self,
        width: usize,
        factored: bool,
        progress: &Progress<'_>,
    ) -> Result<(), Cancelled> {
        let Self { design, descents, vectors, weights, .. } = self;
        std::mem::swap(weights, &mut vectors.rows);
        let (lanes, mut squares) = (Vec::from_iter(0..descents.len()), Vec::new());
        // The sum over some rows is less than that over all, so what passes against it passes against that too.
        for summand in [Summand::SomeSquares, Summand::Squares] {
            if summand == Summand::Squares || design.shape.blocks_per_sample() > 1 {
                design.column_sums(0..width, summand, &mut [vectors]);
                squares = vectors.columns_in(width, &lanes);
                if descents.iter().zip(&squares).all(|(descent, squares)| descent.is_optimal(design, squares))
                {
                    return Ok(());
                }
            }
        }

        if !factored {
            design.column_sums(0..width, Summand::Values, &mut [vectors]);
        }
        let sums = vectors.columns_in(width, &lanes);
        for (((lane, descent), sums), squares) in descents.iter_mut().enumerate().zip(sums).zip(squares) {
            if !descent.is_optimal(design, &squares) {
                progress.check_cancelled()?;
                let moments = if factored {
                    design.full_moments(width, &vectors.rows_in(lane))
                } else {
                    Moments::Diagonal { sums, squares }
                };
                descent.restart(&Curvature::new(design, &moments, 1.0));
            }
        }
        Ok(())
    }
}
