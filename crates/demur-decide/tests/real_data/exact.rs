//! The search against exact optima on real rows. Sets of labels are bit masks, and each optimum takes 2^K steps or more.

use demur_decide::calibrate::Method;
use demur_decide::{Loss, PenaltyKind, Profiler, ZeroDivision};

use crate::data::Setting;
use crate::joint_model::PlainJoint;
use crate::trial::SETTINGS;

fn members(set: usize) -> impl Iterator<Item = usize> {
    (0..16).filter(move |label| set >> label & 1 == 1)
}

/// The greatest chance of being right with each number of decided labels. Each label in turn is 0, 1 or summed out.
fn likeliest(chances: &[f64], decided: usize, best: &mut [f64]) {
    if let [chance] = chances {
        best[decided] = best[decided].max(*chance);
        return;
    }
    let (without, with) = chances.split_at(chances.len() / 2);
    likeliest(without, decided + 1, best);
    likeliest(with, decided + 1, best);
    likeliest(&without.iter().zip(with).map(|(a, b)| a + b).collect::<Vec<_>>(), decided, best);
}

/// For each set D and count n: the chance that n labels of D are relevant, and all labels of `required` are.
fn overlaps(chances: &[f64], required: usize) -> Vec<[f64; 15]> {
    let mut table = vec![[0.0; 15]; chances.len()];
    for set in (0..chances.len()).filter(|set| set & required == required) {
        table[set][0] = chances[set];
    }
    // One bit at a time goes from saying whether a label is relevant to saying whether it is in D.
    for bit in members(chances.len() - 1).map(|label| 1 << label) {
        for set in (0..chances.len()).filter(|set| set & bit == 0) {
            let (irrelevant, relevant) = (table[set], table[set | bit]);
            for n in 0..15 {
                table[set][n] = irrelevant[n] + relevant[n];
                table[set | bit][n] = irrelevant[n] + if n > 0 { relevant[n - 1] } else { 0.0 };
            }
        }
    }
    table
}

/// The exact risk profile of each loss.
fn exact_profiles(chances: &[f64], labels: usize) -> Vec<(Loss, Vec<f64>)> {
    let all = chances.len() - 1;
    let plain = overlaps(chances, 0);
    let with_label: Vec<_> = (0..labels).map(|label| overlaps(chances, 1 << label)).collect();
    // The `ones` greatest of E[yᵢ/(ones + |y ∩ counted|)] over the labels i of `candidates`, summed.
    let top = |candidates: usize, counted: usize, ones: usize| {
        let term = |label: usize| -> f64 {
            with_label[label][counted].iter().enumerate().map(|(n, chance)| chance / (ones + n) as f64).sum()
        };
        let mut terms: Vec<f64> = members(candidates).map(term).collect();
        terms.sort_by(|a, b| b.total_cmp(a));
        terms[..ones].iter().sum::<f64>()
    };

    let blank = vec![0.0_f64; labels + 1];
    let (mut subset, mut f1, mut jaccard, mut all_zeros) =
        (blank.clone(), blank.clone(), blank.clone(), blank);
    let mut rank = vec![f64::INFINITY; labels + 1];
    likeliest(chances, 0, &mut subset);
    for (set, counts) in plain.iter().enumerate() {
        let size = set.count_ones() as usize;
        all_zeros[size] = all_zeros[size].max(counts[0]);
        for ones in 1..=size {
            f1[size] = f1[size].max(2.0 * top(set, set, ones));
        }
        for ones in 1..=labels - size {
            jaccard[size + ones] = jaccard[size + ones].max(top(all ^ set, set, ones));
        }
        // No ranking can do better than to put each pair in its own better order.
        let misordered = |above: usize, below: usize| with_label[below][1 << above][0];
        let pairs = members(set).flat_map(|i| members(set).filter(move |&j| j < i).map(move |j| (i, j)));
        if size != 1 {
            rank[size] = rank[size].min(pairs.map(|(i, j)| misordered(i, j).min(misordered(j, i))).sum());
        }
    }

    let risks = |accuracies: &[f64]| -> Vec<f64> {
        accuracies
            .iter()
            .enumerate()
            .map(|(size, accuracy)| if size == 0 { 0.0 } else { 1.0 - accuracy })
            .collect()
    };
    let mut profiles = vec![(Loss::SUBSET, risks(&subset)), (Loss::RANK, rank)];
    for (loss, accuracies) in [(Loss::F1, f1), (Loss::JACCARD, jaccard)] {
        let lenient: Vec<f64> = accuracies.iter().zip(&all_zeros).map(|(a, b)| a.max(*b)).collect();
        profiles.push((loss.clone(), risks(&accuracies)));
        profiles.push((loss.with_zero_division(ZeroDivision::One), risks(&lenient)));
    }
    profiles
}

#[derive(Clone, Default)]
struct Record {
    name: String,
    pairs: u32,
    optimal: u32,
    worst_gap: f64,
}

#[test]
#[ignore = "needs emotions, scene and yeast in DEMUR_DATA_DIR"]
fn the_search_finds_the_exact_optimum_on_real_rows() {
    let mut misses = Vec::new();
    for (name, c) in SETTINGS {
        let setting = Setting::new(name, c, true);
        let calibrator = setting.training_part(0, 5).calibrator(Method::Joint);
        let (model, labels) = (PlainJoint::new(&calibrator), calibrator.labels());
        let mut records = vec![Record::default(); 6];
        for p in setting.test_fold(0, 5).p.rows() {
            let p = p.to_vec();
            for ((loss, exact), record) in
                exact_profiles(&model.chances(&p), labels).into_iter().zip(&mut records)
            {
                record.name = format!("{name}, {loss}, 0/0 = {}", loss.zero_division().unwrap_or_default());
                let mut profiler =
                    Profiler::new(&loss, labels).unwrap().with_calibrator(calibrator.model()).unwrap();
                let profile = profiler.profile(&p).unwrap();
                for cost in loss.paper_costs() {
                    for kind in [PenaltyKind::Sep, PenaltyKind::Par] {
                        let (c, k) = (cost.resolve(labels), labels as f64);
                        let g =
                            |a: f64| if kind == PenaltyKind::Sep { a * c } else { 2.0 * a * k * c / (k + a) };
                        let totals =
                            exact.iter().enumerate().map(|(decided, risk)| risk + g(k - decided as f64));
                        let found =
                            profile.best(&kind.with_cost(kind.matching(cost))).unwrap().outlook.expected_loss;
                        let gap = found - totals.fold(f64::INFINITY, f64::min);
                        assert!(gap > -1e-9, "{}: {gap}", record.name);
                        record.pairs += 1;
                        record.optimal += u32::from(gap < 1e-9);
                        record.worst_gap = record.worst_gap.max(gap);
                    }
                }
            }
        }
        for Record { name, pairs, optimal, worst_gap } in records {
            let share = 100.0 * f64::from(optimal) / f64::from(pairs);
            println!("{name}: optimal in {optimal} of {pairs} ({share:.2}%), at worst {worst_gap:.4} above");
            if share < 99.0 {
                misses.push(name);
            }
        }
    }
    assert!(misses.is_empty(), "{misses:?}");
}
