//! Times one learner on one fold, for `scripts/benchmark_learners.py`.
//!
//! ```text
//! time_fold FOLDER lr|svm|linear-svm|squared-svm demur|linfa CHAINS
//! ```
//!
//! CHAINS is 0 for binary relevance. FOLDER holds the matrices `train`, `labels` and `test`, and receives
//! `probabilities`. A matrix is little-endian doubles: rows, columns, and 0 followed by all values or 1 followed
//! by each row's count and pairs of column and value. The figures go to standard output as JSON.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::Path;
use std::time::Instant;

use demur_core::{Labels, Matrix, Random, SparseMatrix};
use demur_learn::ndarray::Array2;
use demur_learn::{Base, Chains, Classifier, Kernel, Logistic, Size, Solver, Svm, SvmLoss};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: time_fold FOLDER lr|svm|linear-svm|squared-svm demur|linfa CHAINS";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, base, solver, chains] = &arguments[..] else { return Err(USAGE.into()) };
    let solver = match solver.as_str() {
        "demur" => Solver::Demur,
        "linfa" => Solver::Linfa,
        _ => return Err(USAGE.into()),
    };
    let base: Base = match base.as_str() {
        "lr" => Logistic::new().solver(solver).into(),
        "svm" => Svm::new().solver(solver).into(),
        "linear-svm" => Svm::new().kernel(Kernel::Linear).solver(solver).into(),
        "squared-svm" => Svm::new().kernel(Kernel::Linear).loss(SvmLoss::SquaredHinge).solver(solver).into(),
        _ => return Err(USAGE.into()),
    };
    let params = Classifier::params().base(base);
    let learner = match chains.parse()? {
        0 => params.check()?,
        count => params.chains(Chains::new(count)).check()?,
    };

    let folder = Path::new(folder);
    let labels = Labels::from(read(&folder.join("labels"))?.to_dense().mapv(|value| value == 1.0));
    let (train, test) = (read(&folder.join("train"))?, read(&folder.join("test"))?);

    // Writing 5 there resets Linux's mark of the most memory held.
    let before = fs::write("/proc/self/clear_refs", "5").ok().and_then(|()| most_resident_bytes());
    let (start, processor_start) = (Instant::now(), processor_seconds());
    let classifier = learner.train(&train, &labels)?;
    let mut times = vec![start.elapsed().as_secs_f64()];
    let mut processor_times = vec![processor_seconds() - processor_start];
    let peak = most_resident_bytes()
        .zip(before)
        .map_or("null".into(), |(after, before)| (after - before).to_string());
    // A short fit is repeated, as the peer's is.
    while times.len() < 5 && times.iter().sum::<f64>() < 1.0 {
        let (start, processor_start) = (Instant::now(), processor_seconds());
        learner.train(&train, &labels)?;
        processor_times.push(processor_seconds() - processor_start);
        times.push(start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    processor_times.sort_by(f64::total_cmp);

    let start = Instant::now();
    let probabilities = classifier.predict_probabilities(&test)?;
    let predicting = start.elapsed().as_secs_f64();
    fs::write(
        folder.join("probabilities"),
        probabilities.iter().flat_map(|p| p.to_le_bytes()).collect::<Vec<u8>>(),
    )?;
    println!(
        r#"{{"seconds": {}, "processor": {}, "predicting": {predicting}, "peak": {peak}, "estimate": {}, "unconverged": {:?}, "orders": {:?}, "shuffled": {:?}}}"#,
        times[times.len() / 2],
        processor_times[times.len() / 2],
        learner.peak_bytes(Size::of(&train, labels.count())),
        classifier.unconverged(),
        classifier.chain_orders(),
        // The order in which the SVM deals the rows into its inner folds, so that the peer can do the same.
        Random::new(0, &["inner folds"]).permutation(train.rows()),
    );
    Ok(())
}

fn read(path: &Path) -> Result<Matrix> {
    let mut file = BufReader::new(File::open(path).map_err(|error| format!("{}: {error}", path.display()))?);
    let mut next = || {
        let mut bytes = [0; 8];
        file.read_exact(&mut bytes).map(|()| f64::from_le_bytes(bytes))
    };
    let (rows, columns, sparse) = (next()? as usize, next()? as usize, next()? == 1.0);
    if !sparse {
        let values = (0..rows * columns).map(|_| next()).collect::<std::io::Result<_>>()?;
        return Ok(Array2::from_shape_vec((rows, columns), values)?.into());
    }
    let mut matrix = SparseMatrix::new(columns);
    for _ in 0..rows {
        let pairs =
            (0..next()? as usize).map(|_| Ok((next()? as usize, next()?))).collect::<Result<Vec<_>>>()?;
        matrix.push_row(pairs)?;
    }
    Ok(matrix.into())
}

/// The processor time of all threads, as Linux's scheduler counts it; 0 on other systems.
fn processor_seconds() -> f64 {
    // The running thread's count is brought up to date when it yields.
    std::thread::yield_now();
    let nanoseconds = |thread: fs::DirEntry| {
        fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse::<f64>().ok()
    };
    let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    threads.filter_map(nanoseconds).fold(0.0, |sum, time| sum + time / 1e9)
}

fn most_resident_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
    Some(1024 * kibibytes.parse::<u64>().ok()?)
}
