//! The time of one risk profile, on one thread and synthetic rows. `scripts/benchmark_decide.py` turns it into ratios.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, criterion_group, criterion_main};
use demur_core::Random;
use demur_decide::{Algorithm, Loss, Profiler};

/// Times one profile. The rows are many and differ, so that the processor cannot learn the sort's branches.
fn measure(criterion: &mut Criterion, group: &str, cases: &[(&str, Loss, Algorithm)], sizes: &[usize]) {
    let mut group = criterion.benchmark_group(group);
    group.sample_size(10).sampling_mode(SamplingMode::Flat).nresamples(2_000);
    group.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(500));
    for &labels in sizes {
        // Like a fitted model's: most labels are unlikely, and a few are likely.
        let mut random = Random::new(0, &["benchmark"]);
        let rows: Vec<f64> =
            (0..labels * 256).map(|_| 1.0 / (1.0 + (3.0 + 2.5 * random.normal()).exp())).collect();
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

criterion_group!(benches, profiles);
criterion_main!(benches);
