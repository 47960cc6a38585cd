//! What training allocates. These tests replace the allocator, so they have a process of their own.

#[allow(dead_code)]
mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use demur_core::{Labels, Matrix, Random, SparseMatrix};
use demur_learn::ndarray::{Array2, s};
use demur_learn::{Base, Kernel, Learner, Size, Solver, Svm};
use support::*;

/// The bytes that some threads have allocated between them.
#[derive(Default)]
struct Meter {
    held: AtomicIsize,
    peak: AtomicIsize,
}

thread_local! {
    /// Only the threads that train have a meter. A count for the whole process would fall whenever a thread of an
    /// earlier pool ended and freed its workspace, and so hide what training takes.
    static METER: Cell<Option<&'static Meter>> = const { Cell::new(None) };
}

fn count(bytes: isize) {
    if let Some(meter) = METER.get() {
        let held = meter.held.fetch_add(bytes, Relaxed) + bytes;
        meter.peak.fetch_max(held, Relaxed);
    }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[allow(unsafe_code)]
// SAFETY: every call is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed());
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-layout.size().cast_signed());
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The most that training on this many threads holds at once. It is checked against the estimate.
fn peak_on(threads: usize, learner: Learner, features: &Matrix, labels: &Labels) -> usize {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let meter: &Meter = Box::leak(Box::default());
    pool.broadcast(|_| {
        // faer reserves a workspace for each thread, sized by the processor's caches, at its first product.
        drop(faer::Mat::<f32>::ones(200, 200) * faer::Mat::<f32>::ones(200, 200));
        METER.set(Some(meter));
    });
    pool.install(|| {
        let classifier = learner.train(features, labels).unwrap();
        let peak = meter.peak.load(Relaxed).cast_unsigned();
        let estimate = learner.peak_bytes(Size::of(features, labels.count()));
        assert!(classifier.unconverged().is_empty(), "{learner:?}");
        assert!(peak > 0 && peak as u64 <= estimate, "{learner:?} took {peak} bytes, not {estimate}");
        peak
    })
}

/// The peak on one thread, which is the same in every run. The estimate must also cover two, however they overlap.
fn peak(learner: Learner, features: &Matrix, labels: &Labels) -> usize {
    peak_on(2, learner, features, labels);
    peak_on(1, learner, features, labels)
}

fn linear_bases() -> [Base; 3] {
    [Base::default(), Svm::new().kernel(Kernel::Linear).into(), squared_hinge().into()]
}

#[test]
fn the_estimate_covers_what_training_takes() {
    let shapes = [
        (600, 30, 5, 1.0),
        (500, 300, 4, 0.05),
        (600, 100, 4, 0.1),
        (60, 200, 4, 1.0),
        (1100, 3, 2, 1.0),
        (80, 3000, 20, 0.004),
    ];
    for (rows, features, labels, density) in shapes {
        let (x, y) = synthetic(rows, features, labels, density);
        for learner in learners_of(Solver::Demur) {
            peak(learner, &sparse(&x), &y.clone().into());
        }
    }
}

#[test]
fn wide_sparse_features_stay_sparse() {
    let mut random = Random::new(0, &["wide"]);
    let mut features = SparseMatrix::new(50_000);
    let mut labels = Array2::default((20_000, 3));
    for mut labels in labels.rows_mut() {
        let columns = [0, 1, 2].map(|third| third * 16_666 + random.below(16_666));
        features.push_row(columns.map(|column| (column, 1.0))).unwrap();
        labels.iter_mut().zip(columns).for_each(|(label, column)| *label = column % 4 == 0);
    }
    let (features, labels) = (features.into(), labels.into());
    for base in linear_bases() {
        for learner in [relevance(base), chains(base, 2)] {
            // A dense copy would take 3,815 MiB even in single precision.
            let peak = peak(learner, &features, &labels);
            assert!(peak < 64 << 20, "{learner:?} took {peak} bytes");
        }
    }
}

#[test]
fn empty_columns_take_under_a_byte_each() {
    let mut features = SparseMatrix::new(5_000_000);
    for column in [0, 1, 4_999_990] {
        features.push_row([(column, 1.0)]).unwrap();
    }
    let (features, labels) =
        (features.into(), Array2::from_shape_fn((3, 3), |(row, label)| row == label).into());
    for base in linear_bases() {
        for learner in [relevance(base), chains(base, 50)] {
            let peak = peak(learner, &features, &labels);
            assert!(peak < 1 << 20, "{learner:?} took {peak} bytes");
        }
    }
}

#[test]
fn the_estimate_covers_chains_of_more_labels_than_rows() {
    let (x, y) = synthetic(40, 5, 300, 1.0);
    peak(chains(Base::default(), 2), &x.into(), &y.into());
}

#[test]
#[ignore = "needs bibtex and delicious under DEMUR_DATA_DIR"]
fn sparse_benchmarks_take_memory_by_their_non_zeros_and_weights() {
    for name in ["bibtex", "delicious"] {
        let (features, labels) = benchmark::read(name);
        let labels = Labels::from(labels.values().slice(s![.., ..4]).to_owned());
        let size = features.stored() + features.columns() * labels.count();
        for base in linear_bases() {
            let peak = peak(relevance(base), &features, &labels);
            assert!(peak < 64 * size, "{name}, {base:?}: {peak}");
        }
    }
}
