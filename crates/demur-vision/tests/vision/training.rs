use std::sync::atomic::{AtomicUsize, Ordering};

use candle_core::Device;
use candle_core::safetensors::load_buffer;
use demur_core::{Event, Labels, Observer, Silent};
use demur_vision::{Error, Member, Options, Prepared, check};
use ndarray::{Array2, array};
use tempfile::tempdir;

use crate::support::{Tensors, images, options, prepare, resnet18, vgg16, with};

fn weights(member: &Member) -> Tensors {
    load_buffer(&member.to_safetensors().unwrap(), &Device::Cpu).unwrap()
}

/// Trains on the first rows, and gives the member with its loss in each epoch.
fn train<'a>(
    options: &Options,
    prepared: &'a Prepared,
    labels: &Labels,
    seed: u64,
) -> (Member<'a>, Vec<f64>) {
    let mut member = Member::new(options, prepared, labels.count(), seed).unwrap();
    let losses = member.train(&Vec::from_iter(0..labels.rows()), labels, &Silent).unwrap();
    (member, losses)
}

#[test]
fn a_fine_tuned_resnet_gets_unseen_images_right() {
    let folder = tempdir().unwrap();
    let (paths, labels) = images(folder.path(), 12);
    let settings = [("learning_rate", "0.02"), ("epochs", "10"), ("batch_size", "3")];
    let options = options(folder.path(), &resnet18(), &settings);
    let prepared = prepare(&options, &paths);
    let (member, losses) = train(&options, &prepared, &labels.select(&Vec::from_iter(0..8)), 0);
    assert!(losses.len() == 10 && losses[9] < losses[0] / 2.0, "{losses:?}");
    let test = [8, 9, 10, 11];
    assert_eq!(member.predict(&test).unwrap().mapv(|p| Some(p > 0.5)), labels.select(&test).values());
}

#[test]
fn training_stops_at_the_batch_before_which_it_is_cancelled() {
    let folder = tempdir().unwrap();
    let (paths, labels) = images(folder.path(), 4);
    let options = options(folder.path(), &resnet18(), &[("head_only", "true"), ("batch_size", "1")]);
    let prepared = prepare(&options, &paths);
    let observer = CancelsThirdTime::default();
    let mut member = Member::new(&options, &prepared, labels.count(), 0).unwrap();
    let outcome = member.train(&[0, 1, 2, 3], &labels, &observer);
    assert!(matches!(outcome, Err(Error::Cancelled(_))), "{outcome:?}");
    assert_eq!(observer.0.load(Ordering::Relaxed), 3);
}

#[derive(Default)]
struct CancelsThirdTime(AtomicUsize);

impl Observer for CancelsThirdTime {
    fn notify(&self, event: Event<'_>) {
        panic!("{event:?}")
    }

    fn is_cancelled(&self) -> bool {
        self.0.fetch_add(1, Ordering::Relaxed) == 2
    }
}

#[test]
fn the_papers_network_trains_its_last_block_and_head() {
    let folder = tempdir().unwrap();
    let settings = [("encoder", "vgg16"), ("learning_rate", "1e-4"), ("epochs", "2")];
    let options = options(folder.path(), &vgg16(), &settings);
    let prepared = prepare(&options, &images(folder.path(), 2).0);
    let labels = Labels::from(array![[true, false, false, true, false], [false, true, false, true, true]]);
    let before = weights(&Member::new(&options, &prepared, 5, 0).unwrap());
    assert_eq!(before.values().map(|tensor| tensor.elem_count()).sum::<usize>(), 8_128_773);

    let (member, losses) = train(&options, &prepared, &labels, 0);
    assert!(losses[1] < losses[0], "{losses:?}");
    for (name, after) in weights(&member) {
        let [before, after] =
            [&before[&name], &after].map(|t| t.flatten_all().unwrap().to_vec1::<f32>().unwrap());
        assert!(before != after, "{name} has not moved");
    }
}

#[test]
fn results_depend_on_the_seed_and_not_on_threads_batches_or_storage() {
    let folder = tempdir().unwrap();
    let (paths, labels) = images(folder.path(), 6);
    let settings = [("learning_rate", "0.01"), ("epochs", "1"), ("batch_size", "4"), ("device", "cpu")];
    let options = options(folder.path(), &resnet18(), &settings);
    let rows = [0, 1, 2, 3, 4, 5];
    let run = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let prepared = prepare(&options, &paths);
            let probabilities = train(&options, &prepared, &labels, 1).0.predict(&rows).unwrap();
            (prepared.to_bytes().unwrap(), probabilities)
        })
    };
    let (bytes, expected) = run(1);
    assert!(run(3) == (bytes.clone(), expected.clone()));

    let inputs = check(&options, &paths, &Silent).unwrap();
    let stored = inputs.restore(&bytes).unwrap();
    let [same, other] = std::thread::scope(|scope| {
        let (options, stored, labels) = (&options, &stored, &labels);
        [1, 2]
            .map(|seed| scope.spawn(move || train(options, stored, labels, seed).0))
            .map(|run| run.join().unwrap())
    });
    assert_eq!(same.predict(&rows).unwrap(), expected);
    assert_eq!(same.predict(&[4]).unwrap().row(0), expected.row(4));
    assert_ne!(other.predict(&rows).unwrap(), expected);

    let features = |bytes: &[u8], row| {
        let all = &load_buffer(bytes, &Device::Cpu).unwrap()["features"];
        all.get(row).unwrap().flatten_all().unwrap().to_vec1::<f32>().unwrap()
    };
    assert!(features(&prepare(&options, &paths[3..4]).to_bytes().unwrap(), 0) == features(&bytes, 3));
    for damaged in [&bytes[..bytes.len() - 1], &[], &same.to_safetensors().unwrap()] {
        assert!(inputs.restore(damaged).unwrap_err().to_string().contains("is damaged"));
    }
}

#[test]
fn a_head_alone_learns_from_the_known_labels_only() {
    let folder = tempdir().unwrap();
    let (paths, mut labels) = images(folder.path(), 4);
    let options = options(folder.path(), &resnet18(), &[("head_only", "true"), ("learning_rate", "0.01")]);
    let prepared = prepare(&options, &paths);
    labels.values_mut().column_mut(1).fill(None);
    labels.values_mut()[(3, 0)] = None;

    let untrained = Member::new(&options, &prepared, 2, 0).unwrap();
    assert_eq!(weights(&untrained).len(), 4);
    let first = untrained.predict(&[0, 1, 2]).unwrap();
    let expected = -((1.0 - first[(0, 0)]) * first[(1, 0)] * (1.0 - first[(2, 0)])).ln() / 3.0;
    let (member, losses) = train(&options, &prepared, &labels, 0);
    assert!((losses[0] - expected).abs() < 1e-5 && losses[99] < expected / 2.0, "{expected} {losses:?}");
    let bias = weights(&member)["output.bias"].to_vec1::<f32>().unwrap();
    assert!(bias[0] != 0.0 && bias[1] == 0.0, "{bias:?}");

    let refusal = |options: &Options, rows: &[usize], labels: &Labels| {
        let trained =
            Member::new(options, &prepared, 2, 0).and_then(|mut new| new.train(rows, labels, &Silent));
        trained.unwrap_err().to_string()
    };
    let rows = [0, 1, 2, 3];
    let unknown = Labels::from(Array2::from_elem((4, 2), None));
    assert!(refusal(&options, &rows, &unknown).contains("no training image has a known label"));
    assert!(refusal(&options, &[0, 1, 2, 4], &labels).contains("no row 4"));
    assert!(refusal(&options, &[0, 1], &labels).contains("shape (4, 2), not (2, 2)"));
    assert!(
        refusal(&with(&options, &[("head_only", "false")]), &rows, &labels).contains("prepare them again")
    );
    assert!(
        refusal(&with(&options, &[("learning_rate", "1e30")]), &rows, &labels)
            .contains("lower `learning_rate`")
    );
}

#[test]
fn training_never_succeeds_with_weights_that_have_overflowed() {
    let folder = tempdir().unwrap();
    let (paths, labels) = images(folder.path(), 4);
    let options = options(folder.path(), &resnet18(), &[("epochs", "1")]);
    let prepared = prepare(&options, &paths);
    for rate in ["10", "1000"] {
        let mut member = Member::new(&with(&options, &[("learning_rate", rate)]), &prepared, 2, 0).unwrap();
        let error = (0..20).find_map(|_| {
            let error = member.train(&[0, 1, 2, 3], &labels, &Silent).err();
            let values =
                |tensor: candle_core::Tensor| tensor.flatten_all().unwrap().to_vec1::<f32>().unwrap();
            assert!(error.is_some() || weights(&member).into_values().flat_map(values).all(f32::is_finite));
            error
        });
        assert!(
            matches!(&error, Some(Error::Invalid(message)) if message.contains("diverged")),
            "{rate}: {error:?}"
        );
    }
}
