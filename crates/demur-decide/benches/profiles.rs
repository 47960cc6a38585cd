//! The time of one risk profile on one thread, and of a sweep with and without frontiers, on synthetic rows.
//! `scripts/benchmark_decide.py` turns it into ratios.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, criterion_group, criterion_main};
use demur_core::Random;
use demur_decide::ndarray::Array2;
use demur_decide::{Algorithm, FixedRule, Loss, PenaltyKind, Profiler, Sweep};

/// Like a fitted model's: most labels are unlikely, and a few are likely.
fn probabilities(rows: usize, labels: usize) -> Array2<f64> {
    let mut random = Random::new(0, &["benchmark"]);
    Array2::from_shape_simple_fn((rows, labels), || 1.0 / (1.0 + (3.0 + 2.5 * random.normal()).exp()))
}

/// Times one profile. The rows are many and differ, so that the processor cannot learn the sort's branches.
fn measure(criterion: &mut Criterion, group: &str, cases: &[(&str, Loss, Algorithm)], sizes: &[usize]) {
    let mut group = criterion.benchmark_group(group);
    group.sample_size(10).sampling_mode(SamplingMode::Flat).nresamples(2_000);
    group.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(500));
    for &labels in sizes {
        let rows = probabilities(256, labels).into_raw_vec_and_offset().0;
        for (name, loss, algorithm) in cases {
            let mut profiler = Profiler::with_algorithm(loss, labels, *algorithm).unwrap();
            let mut rows = rows.chunks(labels).cycle();
            group.bench_function(BenchmarkId::new(*name, labels), |bencher| {
                bencher.iter(|| black_box(profiler.profile(rows.next().unwrap()).unwrap().risks()[labels]));
            });
        }
    }
}

fn profiles(criterion: &mut Criterion) {
    let cubic = ("cubic", Loss::F1, Algorithm::Cubic);
    measure(criterion, "f1", &[cubic.clone(), ("demur", Loss::F1, Algorithm::Fastest)], &[6, 174, 983]);
    measure(
        criterion,
        "crossover",
        &[cubic, ("low-rank", Loss::F1, Algorithm::LowRank)],
        &[6, 12, 16, 18, 20, 24, 32],
    );
    let names = ["hamming", "subset", "rank", "f1", "jaccard", "markedness", "informedness", "gmean"];
    let losses = names.map(|name| (name, name.parse().unwrap(), Algorithm::Fastest));
    measure(criterion, "growth", &losses, &[250, 1_000]);
}

/// The paper's rules on a test fold of nus-wide's shape, alone and with all three frontiers.
fn frontiers(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sweep");
    group.sample_size(10).sampling_mode(SamplingMode::Flat).nresamples(2_000);
    group.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_secs(2));
    let (p, mut random) = (probabilities(27_000, 81), Random::new(0, &["truth"]));
    let truth = p.mapv(|p| Some(random.chance(p)));
    let penalties = [PenaltyKind::Sep, PenaltyKind::Par, PenaltyKind::Row];
    for loss in [Loss::HAMMING, Loss::F1] {
        let mut rules = vec![FixedRule::Complete];
        for kind in penalties {
            rules.extend(
                loss.paper_costs().map(|cost| FixedRule::Optimal(kind.with_cost(kind.matching(cost)))),
            );
        }
        let alone = Sweep { rules: &rules, ..Sweep::new(&loss) };
        for (name, sweep) in
            [("rules", alone.clone()), ("frontiers", Sweep { frontiers: &penalties, ..alone })]
        {
            group.bench_function(BenchmarkId::new(name, &loss), |bencher| {
                bencher.iter(|| sweep.run(p.view(), truth.view(), &demur_core::Silent).unwrap());
            });
        }
    }
}

criterion_group!(benches, profiles, frontiers);
criterion_main!(benches);
