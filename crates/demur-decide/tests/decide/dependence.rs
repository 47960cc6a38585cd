//! The search under label dependence, against enumeration and against the exact profile of independent labels.

use std::sync::Arc;

use demur_core::Random;
use demur_decide::ndarray::Array2;
use demur_decide::{
    Cost, Decider, Error, FixedRule, JointModel, LabelDistribution, Loss, Penalty, PenaltyKind, Profiler,
    Safeguards, Sweep, Target, Tuner, evaluate,
};

use crate::oracle::{Definition, abstentions, assert_close, labellings};

type Labellings = Vec<(Vec<Option<bool>>, f64)>;

/// A synthetic model in which labels tend to come with the next one.
#[derive(Debug)]
pub(crate) struct Neighbours(pub(crate) usize);

impl JointModel for Neighbours {
    fn labels(&self) -> usize {
        self.0
    }

    fn fill(&self, p: &[f64], distribution: &mut LabelDistribution) -> Result<(), Error> {
        for label in 1..self.0 {
            distribution.add_set(&[label - 1, label], p[label - 1] * p[label])?;
        }
        distribution.set_independent(p, 0.5)
    }
}

fn members(truth: &[Option<bool>]) -> Vec<usize> {
    (0..truth.len()).filter(|&label| truth[label] == Some(true)).collect()
}

fn every_loss(labels: usize) -> Vec<Definition> {
    let mut all = Definition::labelling(labels);
    all.push(Definition::new("rank", 0.0));
    all
}

/// A synthetic row, both for the crate and as a list of all outcomes. With `tied`, every label has the same marginal.
fn random_row(labels: usize, tied: bool, random: &mut Random) -> (LabelDistribution, Labellings) {
    let (mut distribution, mut outcomes) = (LabelDistribution::new(labels), Labellings::new());
    for _ in 0..=random.below(if tied { 3 } else { 12 }) {
        let mut truth: Vec<_> = (0..labels).map(|_| Some(random.chance(0.35))).collect();
        let weight = 0.01 + random.uniform().powi(3);
        for _ in 0..if tied { labels } else { 1 } {
            truth.rotate_left(1);
            distribution.add_set(&members(&truth), weight).unwrap();
            outcomes.push((truth.clone(), weight));
        }
    }
    if random.chance(0.6) {
        let mut draw =
            || [0.0, 0.5, 1.0, random.uniform(), random.uniform(), random.uniform()][random.below(6)];
        let p: Vec<f64> = if tied { vec![draw(); labels] } else { (0..labels).map(|_| draw()).collect() };
        let weight = 0.9 * random.uniform();
        distribution.set_independent(&p, weight).unwrap();
        outcomes.extend(labellings(&p).into_iter().map(|(truth, chance)| (truth, weight * chance)));
    }
    let total: f64 = outcomes.iter().map(|(_, weight)| weight).sum();
    (distribution, outcomes.into_iter().map(|(truth, weight)| (truth, weight / total)).collect())
}

/// With `--nocapture`, this prints how often the search is optimal.
#[test]
fn the_search_is_honest_and_nearly_always_optimal() {
    for tied in [false, true] {
        let mut random = Random::new(u64::from(tied), &["search"]);
        let mut tallies = std::collections::BTreeMap::<&str, (u32, u32)>::new();
        for labels in (2..=5).cycle().take(48) {
            let (distribution, outcomes) = random_row(labels, tied, &mut random);
            for definition in every_loss(labels) {
                let loss = definition.loss();
                let mut least = vec![f64::INFINITY; labels + 1];
                for answers in definition.predictions(labels) {
                    let decided = labels - abstentions(&answers);
                    least[decided] = least[decided].min(definition.expected(&answers, &outcomes));
                }
                let mut profiler = Profiler::new(&loss, labels).unwrap();
                // Whatever earlier rows leave in the working memory must not matter.
                profiler.profile_distribution(&random_row(labels, false, &mut random).0).unwrap();
                let profile = profiler.profile_distribution(&distribution).unwrap();
                for (decided, &risk) in profile.risks().iter().enumerate() {
                    let answers = profile.answers(decided);
                    assert!(answers.iter().all(|answers| labels - abstentions(answers) == decided));
                    let true_risk =
                        answers.map_or(f64::INFINITY, |answers| definition.expected(&answers, &outcomes));
                    assert_close(risk, true_risk, (&definition, decided, &distribution));
                    if loss.is_hamming() {
                        assert_close(risk, least[decided], &definition);
                    }
                }
                let (optimal, pairs) = tallies.entry(definition.name).or_default();
                for cost in loss.paper_costs() {
                    let (c, k) = (cost.resolve(labels), labels as f64);
                    let penalties: [(Penalty, &dyn Fn(f64) -> f64); 2] = [
                        (Penalty::sep(cost), &|a| a * c),
                        (PenaltyKind::Par.with_cost(PenaltyKind::Par.matching(cost)), &|a| {
                            2.0 * a * k * c / (k + a)
                        }),
                    ];
                    for (penalty, g) in penalties {
                        let totals =
                            least.iter().enumerate().map(|(decided, risk)| risk + g(k - decided as f64));
                        let gap = profile.best(&penalty).unwrap().outlook.expected_loss
                            - totals.fold(f64::MAX, f64::min);
                        assert!(gap > -1e-11, "{definition:?}");
                        *optimal += u32::from(gap < 1e-11);
                        *pairs += 1;
                    }
                }
            }
        }
        println!("tied marginals: {tied}; optimal and all row-cost pairs: {tallies:?}");
        for (name, (optimal, pairs)) in tallies {
            assert!(100 * optimal >= 99 * pairs, "{name}, tied: {tied}: {optimal} of {pairs}");
        }
    }
}

#[test]
fn the_outlook_is_that_of_the_answers_that_safeguards_leave() {
    let mut random = Random::new(0, &["safeguards"]);
    let safeguards = Safeguards { max_applied: Some(1), ..Safeguards::default() };
    let penalty = Penalty::sep(Cost::new(0.2).unwrap());
    let mut changed = 0;
    for labels in (2..=5).cycle().take(24) {
        let (distribution, outcomes) = random_row(labels, false, &mut random);
        let p: Vec<f64> = (0..labels).map(|_| random.uniform().sqrt()).collect();
        for definition in Definition::labelling(labels) {
            let plain = Decider::new(&definition.loss(), &penalty, labels).unwrap();
            let guarded = plain.clone().with_safeguards(safeguards.clone()).unwrap();
            changed += usize::from(guarded.decide(&p) != plain.decide(&p));
            for (prediction, outcomes) in [
                (guarded.decide(&p), &labellings(&p)),
                (guarded.decide_distribution(&distribution), &outcomes),
            ] {
                let prediction = prediction.unwrap();
                let (risk, left) =
                    (definition.expected(&prediction.answers, outcomes), abstentions(&prediction.answers));
                assert_eq!(prediction.outlook.abstained, left);
                assert_close(prediction.outlook.expected_loss, risk + 0.2 * left as f64, &definition);
                assert_close(
                    prediction.outlook.avoided_loss,
                    definition.expected(&prediction.forced, outcomes) - risk,
                    &definition,
                );
            }
        }
    }
    assert!(changed > 100, "{changed}");
}

#[test]
fn on_independent_labels_the_search_finds_the_exact_profile() {
    let mut random = Random::new(0, &["independent"]);
    for labels in [1, 3, 8, 8, 10] {
        let p: Vec<f64> = (0..labels).map(|_| random.uniform().powi(2)).collect();
        // Half of the weight is listed set by set, and half is summed.
        let mut distribution = LabelDistribution::new(labels);
        for (truth, chance) in labellings(&p) {
            distribution.add_set(&members(&truth), chance).unwrap();
        }
        distribution.set_independent(&p, 1.0).unwrap();
        for definition in every_loss(labels) {
            let Ok(mut profiler) = Profiler::new(&definition.loss(), labels) else { continue };
            let searched = profiler.profile_distribution(&distribution).unwrap().risks().to_vec();
            for (&searched, &exact) in searched.iter().zip(profiler.profile(&p).unwrap().risks()) {
                assert_close(searched, exact, (&definition, &p));
            }
        }
    }
}

#[test]
fn samples_of_independent_labels_give_the_exact_profile_within_their_error() {
    const SAMPLES: usize = 20_000;
    let mut random = Random::new(0, &["samples"]);
    let p: Vec<f64> = (0..40).map(|_| random.uniform().powi(6)).collect();
    let mut distribution = LabelDistribution::new(p.len());
    for _ in 0..SAMPLES {
        let set: Vec<usize> = (0..p.len()).filter(|&label| random.chance(p[label])).collect();
        distribution.add_set(&set, 1.0).unwrap();
    }
    // The same again, nearly all in the summed part, whose upper tail is cut at this width.
    let mut summed = LabelDistribution::new(p.len());
    summed.set_independent(&p, 0.98).unwrap();
    summed.add_set(&[], 0.02).unwrap();
    for loss in [Loss::SUBSET, Loss::F1, Loss::JACCARD, Loss::RANK] {
        let mut profiler = Profiler::new(&loss, p.len()).unwrap();
        let exact = profiler.profile(&p).unwrap().risks().to_vec();
        let sampled = profiler.profile_distribution(&distribution).unwrap().risks().to_vec();
        let mixed = profiler.profile_distribution(&summed).unwrap().risks();
        for decided in 2..=p.len() {
            // Four standard errors of a loss on [0, 1], and for the count of pairs in proportion to it.
            let allowed = 2.0 / (SAMPLES as f64).sqrt() * (2.0 * exact[decided]).max(1.0);
            assert!((sampled[decided] - exact[decided]).abs() < allowed, "{loss} at {decided}");
            if loss != Loss::SUBSET {
                // The empty set has no misordered pair, and an F1 and a Jaccard of 0.
                let on_empty = if loss.is_rank() { 0.0 } else { 0.02 };
                assert_close(mixed[decided], 0.98 * exact[decided] + on_empty, (&loss, decided));
            }
        }
    }
}

fn synthetic(rows: usize, labels: usize) -> (Array2<f64>, Array2<Option<bool>>) {
    let mut random = Random::new(0, &["through"]);
    let p = Array2::from_shape_simple_fn((rows, labels), || random.uniform().powi(2));
    let truth = p.mapv(|p| Some(random.chance(p)).filter(|_| random.chance(0.9)));
    (p, truth)
}

#[test]
fn every_penalty_decides_and_scores_through_a_model() {
    const K: usize = 7;
    let (p, truth) = synthetic(150, K);
    let model = Arc::new(Neighbours(K));
    for loss in [Loss::HAMMING, Loss::SUBSET, Loss::F1, Loss::RANK, Loss::G_MEAN] {
        let cost = loss.paper_costs()[2];
        let mut penalties = vec![
            Penalty::sep(cost),
            PenaltyKind::Par.with_cost(cost).with_open_cost(cost),
            PenaltyKind::Row.with_cost(Cost::new(0.6).unwrap()),
            Penalty::cap(2),
        ];
        if loss.is_hamming() {
            penalties.push(Penalty::per_label((0..K).map(|label| 0.05 * label as f64).collect()).unwrap());
        }
        for penalty in penalties {
            let plain = Decider::new(&loss, &penalty, K).unwrap();
            let decider = plain.clone().with_calibrator(model.clone()).unwrap();
            let plan = Sweep {
                rules: &[FixedRule::Optimal(penalty.clone())],
                calibrator: Some(model.clone()),
                ..Sweep::new(&loss)
            };
            let run = |threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| {
                    (
                        decider.decide_rows(p.view()).unwrap(),
                        plan.run(p.view(), truth.view(), &demur_core::Silent).unwrap(),
                    )
                })
            };
            let (predictions, swept) = run(1);
            assert!((predictions.clone(), swept.clone()) == run(3));
            assert_ne!(predictions.outlooks, plain.decide_rows(p.view()).unwrap().outlooks);

            for (row, p) in p.rows().into_iter().enumerate().step_by(13) {
                let mut distribution = LabelDistribution::new(K);
                model.fill(&p.to_vec(), &mut distribution).unwrap();
                let alone = decider.decide(&p.to_vec()).unwrap();
                assert_eq!(alone, plain.decide_distribution(&distribution).unwrap());
                assert_eq!(alone.answers, predictions.answers.row(row).to_vec());
                assert_eq!(alone.forced, predictions.forced.row(row).to_vec());
                assert_eq!(alone.outlook, predictions.outlooks[row]);
            }

            let scores = &swept.scores[0];
            let evaluated =
                evaluate(predictions.answers.view(), truth.view(), &loss, &penalty).unwrap().overall;
            assert_eq!(
                (scores.counts, &scores.abstention_sizes),
                (evaluated.counts, &evaluated.abstention_sizes)
            );
            assert_close(scores.generalised_loss, evaluated.generalised_loss, (&loss, &penalty));
            let promised = predictions.outlooks.mapv(|outlook| outlook.expected_loss).mean().unwrap();
            assert_close(scores.expected_loss.unwrap(), promised, (&loss, &penalty));
        }
    }
}

#[test]
fn a_tuner_goes_through_a_model() {
    let (p, truth) = synthetic(200, 5);
    let model = Arc::new(Neighbours(5));
    let tuner = Tuner {
        calibrator: Some(model.clone()),
        ..Tuner::new(Loss::F1, PenaltyKind::Sep).target(Target::LabelBudget(0.2))
    };
    let tuning = tuner.tune(p.view(), truth.view()).unwrap();
    let plan = Sweep {
        rules: &[FixedRule::Optimal(tuning.penalty)],
        calibrator: Some(model),
        ..Sweep::new(&Loss::F1)
    };
    let scores = plan.run(p.view(), truth.view(), &demur_core::Silent).unwrap().scores.remove(0);
    assert_eq!((scores.abstention, scores.counts), (tuning.point.abstention, tuning.point.counts));
    assert!((0.19..=0.2).contains(&scores.abstention));
}

#[test]
fn bad_distributions_are_refused() {
    let mut distribution = LabelDistribution::new(3);
    let decider = Decider::new(&Loss::F1, &Penalty::FREE, 3).unwrap();
    assert!(decider.decide_distribution(&distribution).unwrap_err().to_string().contains("total weight"));
    for set in [&[1, 0][..], &[1, 1], &[3]] {
        assert!(distribution.add_set(set, 1.0).unwrap_err().to_string().contains("rising indices"));
    }
    for weight in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(distribution.add_set(&[0], weight).is_err());
        assert!(distribution.set_independent(&[0.5; 3], weight).is_err());
    }
    assert!(
        matches!(distribution.set_independent(&[0.5; 2], 1.0), Err(Error::Invalid(message)) if message.contains("expected"))
    );
    assert!(matches!(distribution.set_independent(&[0.5, 0.5, 1.5], 1.0), Err(Error::Probability { .. })));
    assert!(
        matches!(decider.decide_distribution(&LabelDistribution::new(2)), Err(Error::Invalid(message)) if message.contains("expected"))
    );
    assert!(
        matches!(decider.with_calibrator(Arc::new(Neighbours(4))), Err(Error::Invalid(message)) if message.contains("expected"))
    );

    let too_wide = LabelDistribution::new(LabelDistribution::LABEL_LIMIT + 1).add_set(&[0], 1.0);
    assert!(
        too_wide.unwrap_err().to_string().contains(&format!("at most {}", LabelDistribution::LABEL_LIMIT))
    );
}
