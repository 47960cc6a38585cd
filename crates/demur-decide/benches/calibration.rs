//! The time to fit a calibrator and to decide through it, on synthetic rows of real data sets' shapes.

use std::cell::LazyCell;
use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use demur_core::ndarray::Array2;
use demur_core::{Random, Silent};
use demur_decide::calibrate::{Calibrator, CalibratorParams, Method};
use demur_decide::{Loss, Profiler};

/// Rows take one of `sets` label sets, the first ones more often, and now and then a stray label.
#[derive(Clone, Copy)]
struct Shape {
    rows: usize,
    labels: usize,
    sets: usize,
    labels_per_set: f64,
    stray_labels: f64,
}

/// About 200 distinct sets of 14 labels, and about 750 of 53.
const YEAST: Shape = Shape { rows: 2_417, labels: 14, sets: 150, labels_per_set: 4.2, stray_labels: 0.03 };
const ENRON: Shape = Shape { rows: 1_702, labels: 53, sets: 700, labels_per_set: 3.4, stray_labels: 0.2 };
/// The most labels and sets that the joint calibrator takes.
const WIDEST: Shape =
    Shape { rows: 5_000, labels: 1_000, sets: 4_000, labels_per_set: 5.0, stray_labels: 0.1 };
const MIDDLE: Shape = Shape { rows: 20_000, labels: 50, sets: 2_000, ..LARGE };
const LARGE: Shape =
    Shape { rows: 100_000, labels: 100, sets: 5_000, labels_per_set: 4.0, stray_labels: 0.2 };

impl Shape {
    fn draw(self) -> (Array2<f64>, Array2<Option<bool>>) {
        let mut random = Random::new(0, &["benchmark"]);
        let per_label = 1.0 / self.labels as f64;
        let sets = Array2::from_shape_simple_fn((self.sets, self.labels), || {
            random.chance(self.labels_per_set * per_label)
        });
        let mut truth = Array2::default((self.rows, self.labels));
        for mut row in truth.rows_mut() {
            let set = sets.row((random.uniform().powi(3) * self.sets as f64) as usize);
            row.assign(&set.mapv(|member| Some(member || random.chance(self.stray_labels * per_label))));
        }
        let log_odds = truth.mapv(|y| 1.5 * random.normal() + if y == Some(true) { -0.5 } else { -3.0 });
        (log_odds.mapv(|s| 1.0 / (1.0 + (-s).exp())), truth)
    }
}

fn fit(method: Method, p: &Array2<f64>, truth: &Array2<Option<bool>>) -> Calibrator {
    CalibratorParams { method, groups: None, wants_account: false }
        .fit(p.view(), truth.view(), &Silent)
        .unwrap()
        .calibrator
}

/// One row's whole risk profile under the joint and count calibrators, on one thread.
fn deciding(criterion: &mut Criterion) {
    let shapes = [("yeast", YEAST), ("enron", ENRON), ("widest", WIDEST)];
    for (method, (name, shape)) in
        [Method::Joint, Method::Count].into_iter().flat_map(|method| shapes.map(|shape| (method, shape)))
    {
        let mut group = criterion.benchmark_group(format!("decide-{method}-{name}"));
        group.sample_size(10).sampling_mode(SamplingMode::Flat).nresamples(2_000);
        group.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(500));
        // Made on first use, so that a filter on the command line skips the work.
        let fitted = LazyCell::new(|| {
            let (p, truth) = shape.draw();
            (fit(method, &p, &truth), p)
        });
        for loss in [Loss::HAMMING, Loss::SUBSET, Loss::F1, Loss::JACCARD, Loss::RANK, Loss::G_MEAN] {
            group.bench_function(loss.to_string(), |bencher| {
                let (calibrator, p) = &*fitted;
                let mut profiler =
                    Profiler::new(&loss, shape.labels).unwrap().with_calibrator(calibrator.model()).unwrap();
                let mut rows = p.as_slice().unwrap().chunks(shape.labels).cycle();
                bencher.iter(|| {
                    black_box(profiler.profile(rows.next().unwrap()).unwrap().risks()[shape.labels])
                });
            });
        }
    }
}

fn fitting(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fit");
    group.sample_size(10).sampling_mode(SamplingMode::Flat).nresamples(2_000);
    group.warm_up_time(Duration::from_millis(1));
    for shape in [MIDDLE, Shape { rows: 25_000, ..LARGE }, LARGE] {
        let (rows, drawn) = (shape.rows, LazyCell::new(|| shape.draw()));
        group.throughput(Throughput::Elements(rows as u64));
        for method in [Method::Platt, Method::Isotonic, Method::Count, Method::Joint, Method::Auto] {
            group.bench_function(BenchmarkId::new(method.to_string(), rows), |bencher| {
                let (p, truth) = &*drawn;
                bencher.iter(|| fit(method, p, truth));
            });
        }
    }
}

criterion_group!(benches, deciding, fitting);
criterion_main!(benches);
