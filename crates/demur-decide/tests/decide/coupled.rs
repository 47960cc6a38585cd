//! Labels that are coupled through their number, against enumeration and against plain sums.

use demur_core::Random;
use demur_decide::{Answer, Cost, Decider, LabelDistribution, Loss, Penalty, Profiler, Safeguards};

use crate::oracle::{Definition, abstentions, assert_close, labellings};

/// A synthetic row.
#[derive(Debug)]
struct Row {
    chances: Vec<f64>,
    weights: Vec<f64>,
}

impl Row {
    /// Rich in ties and in 0, 0.5 and 1, with weights that are up to e²⁴ apart.
    fn draw(labels: usize, random: &mut Random) -> Self {
        let (power, spread) = ([1, 4][random.below(2)], [1.0, 3.0, 12.0][random.below(3)]);
        let mut chance = || *[0.0, 0.5, 1.0].get(random.below(12)).unwrap_or(&random.uniform().powi(power));
        let chances = (0..labels).map(|_| chance()).collect();
        let counts = 0..=random.below(labels.min(12) + 2);
        Self { chances, weights: counts.map(|_| (spread * (2.0 * random.uniform() - 1.0)).exp()).collect() }
    }

    fn weight(&self, count: usize) -> f64 {
        self.weights[count.min(self.weights.len() - 1)]
    }

    fn distribution(&self) -> LabelDistribution {
        let mut distribution = LabelDistribution::new(self.chances.len());
        distribution.set_coupled(&self.chances, &self.weights).unwrap();
        distribution
    }

    fn outcomes(&self) -> Vec<(Vec<Option<bool>>, f64)> {
        let mut outcomes = labellings(&self.chances);
        for (truth, chance) in &mut outcomes {
            *chance *= self.weight(truth.iter().filter(|&&label| label == Some(true)).count());
        }
        let total: f64 = outcomes.iter().map(|(_, chance)| chance).sum();
        outcomes.into_iter().map(|(truth, chance)| (truth, chance / total)).collect()
    }

    /// One outcome for each tp and fn of a labelling, with the chance of all that have those counts.
    fn outcomes_by_counts(&self, answers: &[Answer]) -> Vec<(Vec<Option<bool>>, f64)> {
        let with = |answer| (0..answers.len()).filter(move |&label| answers[label] == answer);
        let [ones, zeros, left] =
            [Answer::Label(true), Answer::Label(false), Answer::Abstain].map(|answer| {
                with(answer).fold(vec![1.0], |counts: Vec<f64>, label| {
                    let (q, at) = (self.chances[label], |n: usize| counts.get(n).copied().unwrap_or(0.0));
                    (0..=counts.len()).map(|n| at(n) * (1.0 - q) + at(n.wrapping_sub(1)) * q).collect()
                })
            });
        let mut outcomes = Vec::new();
        for (tp, fn_) in (0..ones.len()).flat_map(|tp| (0..zeros.len()).map(move |fn_| (tp, fn_))) {
            let mut truth = vec![Some(false); answers.len()];
            for label in with(Answer::Label(true)).take(tp).chain(with(Answer::Label(false)).take(fn_)) {
                truth[label] = Some(true);
            }
            let weight: f64 = (0..left.len()).map(|rest| left[rest] * self.weight(tp + fn_ + rest)).sum();
            outcomes.push((truth, ones[tp] * zeros[fn_] * weight));
        }
        let total: f64 = outcomes.iter().map(|(_, chance)| chance).sum();
        outcomes.into_iter().map(|(truth, chance)| (truth, chance / total)).collect()
    }
}

#[test]
fn every_profile_is_the_least_of_all_predictions() {
    let mut random = Random::new(0, &["coupled"]);
    for labels in (1..=5).cycle().take(80) {
        let row = Row::draw(labels, &mut random);
        let (distribution, outcomes) = (row.distribution(), row.outcomes());
        for (label, found) in distribution.marginals().unwrap().into_iter().enumerate() {
            let with_label = outcomes.iter().filter(|(truth, _)| truth[label] == Some(true));
            assert_close(found, with_label.map(|(_, chance)| chance).sum(), &row);
        }
        for definition in Definition::labelling(labels).into_iter().chain([Definition::new("rank", 0.0)]) {
            let Ok(mut profiler) = Profiler::new(&definition.loss(), labels) else { continue };
            let mut least = vec![f64::INFINITY; labels + 1];
            for answers in definition.predictions(labels) {
                let decided = labels - abstentions(&answers);
                least[decided] = least[decided].min(definition.expected(&answers, &outcomes));
            }
            // Whatever earlier rows leave in the working memory must not matter.
            profiler.profile_distribution(&Row::draw(labels, &mut random).distribution()).unwrap();
            let profile = profiler.profile_distribution(&distribution).unwrap();
            for (decided, &risk) in profile.risks().iter().enumerate() {
                let context = (&definition, decided, &row);
                assert_close(risk, least[decided], context);
                if let Some(answers) = profile.answers(decided) {
                    assert_eq!(labels - abstentions(&answers), decided);
                    assert_close(risk, definition.expected(&answers, &outcomes), context);
                }
            }
        }
    }
}

#[test]
fn wider_profiles_are_the_least_of_all_tops_and_bottoms() {
    let mut random = Random::new(1, &["coupled"]);
    for labels in [8, 9, 16, 19, 19, 25] {
        let mut row = Row::draw(labels, &mut random);
        row.chances.sort_by(|a, b| b.total_cmp(a));
        let mut candidates = Vec::new();
        for (ones, zeros) in (0..=labels).flat_map(|l| (0..=labels - l).map(move |m| (l, m))) {
            let mut answers = vec![Answer::Abstain; labels];
            answers[..ones].fill(Answer::Label(true));
            answers[labels - zeros..].fill(Answer::Label(false));
            candidates.push((ones + zeros, row.outcomes_by_counts(&answers), answers));
        }
        for definition in Definition::labelling(labels).iter().filter(|loss| loss.name != "hamming") {
            let mut least = vec![f64::INFINITY; labels + 1];
            for (decided, outcomes, answers) in &candidates {
                least[*decided] = least[*decided].min(definition.expected(answers, outcomes));
            }
            let mut profiler = Profiler::new(&definition.loss(), labels).unwrap();
            let profile = profiler.profile_distribution(&row.distribution()).unwrap();
            for (decided, &risk) in profile.risks().iter().enumerate() {
                assert_close(risk, least[decided], (definition, decided, &row));
            }
        }
    }
}

#[test]
fn equal_weights_give_the_independent_profile_beyond_the_limit_of_the_search() {
    let mut random = Random::new(2, &["coupled"]);
    let labels = LabelDistribution::LABEL_LIMIT + 1;
    for power in [2, 100] {
        let chances = (0..labels).map(|_| random.uniform().powi(power)).collect();
        let row = Row { chances, weights: vec![3.0; 7] };
        for loss in [Loss::SUBSET, Loss::F1, Loss::JACCARD, Loss::RANK, "informedness".parse().unwrap()] {
            let mut profiler = Profiler::new(&loss, labels).unwrap();
            let coupled = profiler.profile_distribution(&row.distribution()).unwrap().risks().to_vec();
            for (&coupled, &exact) in coupled.iter().zip(profiler.profile(&row.chances).unwrap().risks()) {
                assert!(coupled == exact || (coupled - exact).abs() < 1e-11 * exact.max(1.0), "{loss}");
            }
        }
    }
}

#[test]
fn the_outlook_is_that_of_the_answers_that_safeguards_leave() {
    let mut random = Random::new(3, &["coupled"]);
    let safeguards = Safeguards { max_applied: Some(1), ..Safeguards::default() };
    let mut changed = 0;
    for labels in (3..=6).cycle().take(16) {
        let row = Row::draw(labels, &mut random);
        for definition in Definition::labelling(labels) {
            let plain =
                Decider::new(&definition.loss(), &Penalty::sep(Cost::new(0.2).unwrap()), labels).unwrap();
            let guarded = plain.clone().with_safeguards(safeguards.clone()).unwrap();
            let prediction = guarded.decide_distribution(&row.distribution()).unwrap();
            changed += usize::from(prediction != plain.decide_distribution(&row.distribution()).unwrap());
            let penalty = 0.2 * abstentions(&prediction.answers) as f64;
            let risk = definition.expected(&prediction.answers, &row.outcomes());
            assert_close(prediction.outlook.expected_loss, risk + penalty, (&definition, &row));
        }
    }
    assert!(changed > 50, "{changed}");
}

#[test]
fn bad_weights_are_refused() {
    let mut distribution = LabelDistribution::new(2);
    let bad: [&[f64]; 7] =
        [&[], &[0.0], &[1.0, 0.0], &[-1.0, -1.0], &[1.0, f64::NAN], &[1.0, f64::INFINITY], &[1.0, 1e40]];
    for weights in bad {
        let error = distribution.set_coupled(&[0.5, 0.5], weights).unwrap_err().to_string();
        assert!(error.contains("the weights of counts"), "{error}");
    }
    distribution.set_coupled(&[0.5, 0.5], &[1.0, 2.0]).unwrap();
    assert!(distribution.add_set(&[0], 1.0).unwrap_err().to_string().contains("coupled"));
}
