//! What training allocates. The allocator counts for the whole process, so these tests have one of their own.

#[allow(dead_code)]
mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use demur_core::{Labels, Matrix, Random, SparseMatrix};
use demur_learn::ndarray::{Array2, s};
use demur_learn::{Base, Kernel, Learner, Size, Solver, Svm};
use support::*;

struct Counting;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[allow(unsafe_code)]
// SAFETY: every call is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Keeps the other tests from allocating meanwhile.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The most that training on two threads holds at once. It is checked against the estimate.
fn peak(learner: Learner, features: &Matrix, labels: &Labels) -> usize {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    // faer reserves a workspace for each thread, sized by the processor's caches, at its first product.
    pool.broadcast(|_| faer::Mat::<f32>::ones(200, 200) * faer::Mat::<f32>::ones(200, 200));
    pool.install(|| {
        let before = HELD.load(Relaxed);
        PEAK.store(before, Relaxed);
        let classifier = learner.train(features, labels).unwrap();
        let peak = PEAK.load(Relaxed) - before;
        let estimate = learner.peak_bytes(Size::of(features, labels.count()));
        assert!(classifier.unconverged().is_empty(), "{learner:?}");
        assert!(peak as u64 <= estimate, "{learner:?} took {peak} bytes, not {estimate}");
        peak
    })
}

fn linear_bases() -> [Base; 2] {
    [Base::default(), Svm::new().kernel(Kernel::Linear).into()]
}

#[test]
fn the_estimate_covers_what_training_takes() {
    let _turn = alone();
    for (x, y) in [synthetic(600, 30, 5, 1.0), synthetic(500, 300, 4, 0.05)] {
        for learner in learners_of(Solver::Demur) {
            peak(learner, &sparse(&x), &y.clone().into());
        }
    }
}

#[test]
fn wide_sparse_features_stay_sparse() {
    let _turn = alone();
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
#[ignore = "needs bibtex and delicious under DEMUR_DATA_DIR"]
fn sparse_benchmarks_take_memory_by_their_non_zeros_and_weights() {
    let _turn = alone();
    for name in ["bibtex", "delicious"] {
        let (features, labels) = benchmark::read(name);
        let labels = Labels::from(labels.values().slice(s![.., ..4]).to_owned());
        let size = features.stored() + features.columns() * labels.count();
        let [logistic, svm] = linear_bases().map(|base| peak(relevance(base), &features, &labels));
        assert!(logistic < 40 * size, "{name}: {logistic}");
        // Where the interior-point method takes over, each thread also holds its system and that one's factor.
        assert!(svm < 40 * size + 2 * 16 * features.columns().pow(2), "{name}: {svm}");
        assert!(svm < 4 * features.rows() * features.columns(), "{name} took as much as a dense copy: {svm}");
    }
}
