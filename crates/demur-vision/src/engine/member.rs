//! Trains the unfrozen layers and the head to minimise the mean binary cross-entropy of the known labels.

use candle_core::{DType, Device, Tensor};
use demur_core::{Event, Labels, Observer, Random, sigmoid, softplus};
use ndarray::{Array2, Axis};

use super::architecture::{Architecture, Block, layers};
use super::network::{Network, Tensors};
use super::ops::Nesterov;
use super::{Prepared, lock_gpu, open_device};
use crate::{Error, Options};

const PREDICTION_BATCH: usize = 32;

/// One network of an ensemble. Members differ by their seed, which draws the head's first weights and the
/// order of the rows in each epoch.
pub struct Member<'a> {
    options: Options,
    prepared: &'a Prepared,
    labels: usize,
    network: Network,
    descent: Nesterov,
    shuffling: Random,
}

impl<'a> Member<'a> {
    /// An untrained network for so many labels.
    pub fn new(options: &Options, prepared: &'a Prepared, labels: usize, seed: u64) -> Result<Self, Error> {
        if (options.encoder, options.head_only) != prepared.network {
            let fault = "the images were prepared for another `encoder` or `head_only`; prepare them again";
            return Err(Error::Invalid(fault.into()));
        }
        if labels == 0 {
            return Err(Error::Invalid("there are no labels to learn".into()));
        }
        let device = open_device(options.device)?;
        let architecture = Architecture::new(options.encoder, options.head_only);
        let head = architecture.head(labels);
        let mut weights = glorot(&head, &mut Random::new(seed, &["head"]))?;
        weights.extend(prepared.weights.clone());
        let mut network = Network::new([architecture.tuned, head].concat(), &weights, &device)?;
        let descent = Nesterov::new(network.unfreeze()?, options.learning_rate, options.momentum)?;
        let shuffling = Random::new(seed, &["shuffling"]);
        Ok(Self { options: options.clone(), prepared, labels, network, descent, shuffling })
    }

    /// Trains for the options' number of epochs, and gives the mean loss in each. Another call goes on from there.
    ///
    /// Row `i` of `labels` belongs to the image `rows[i]`. A missing label adds nothing to the loss. The observer
    /// can cancel before any batch.
    pub fn train(
        &mut self,
        rows: &[usize],
        labels: &Labels,
        observer: &dyn Observer,
    ) -> Result<Vec<f64>, Error> {
        self.check_rows(rows)?;
        let (values, expected) = (labels.values(), (rows.len(), self.labels));
        if values.dim() != expected {
            let found = values.dim();
            return Err(Error::Invalid(format!("the labels have shape {found:?}, not {expected:?}")));
        }
        let mut order: Vec<usize> =
            (0..rows.len()).filter(|&row| values.row(row).iter().any(Option::is_some)).collect();
        if order.is_empty() {
            return Err(Error::Invalid("no training image has a known label".into()));
        }

        let known = values.iter().flatten().count();
        let mut losses = Vec::new();
        for epoch in 1..=self.options.epochs {
            self.shuffling.shuffle(&mut order);
            let mut loss = 0.0;
            for batch in order.chunks(self.options.batch_size) {
                observer.check_cancelled()?;
                let images: Vec<usize> = batch.iter().map(|&row| rows[row]).collect();
                loss += self.step(&images, &values.select(Axis(0), batch))?;
                if !loss.is_finite() {
                    return Err(self.diverged(epoch));
                }
            }
            // A ReLU turns NaN into 0, so the loss can stay finite behind weights that are not.
            if !self.network.is_finite()? {
                return Err(self.diverged(epoch));
            }
            losses.push(loss / known as f64);
            observer
                .notify(Event::Step { what: "training", share: epoch as f64 / self.options.epochs as f64 });
        }
        Ok(losses)
    }

    /// The probability of each label for these images, rows × labels.
    pub fn predict(&self, rows: &[usize]) -> Result<Array2<f64>, Error> {
        self.check_rows(rows)?;
        let mut logits: Vec<f32> = Vec::with_capacity(rows.len() * self.labels);
        for batch in rows.chunks(PREDICTION_BATCH) {
            logits.extend(self.network.infer(&self.maps(batch)?, PREDICTION_BATCH)?);
        }
        // The last step of training is the one whose outcome no loss has shown.
        if !logits.iter().all(|logit| logit.is_finite()) {
            return Err(self.diverged(self.options.epochs));
        }
        let probability = |(row, label): (usize, usize)| sigmoid(logits[row * self.labels + label].into());
        Ok(Array2::from_shape_fn((rows.len(), self.labels), probability))
    }

    /// The trainable weights as a safetensors file, under PyTorch's names and in its layout. The head's
    /// layers, `hidden` and `output`, are 1 × 1 convolutions.
    pub fn to_safetensors(&self) -> Result<Vec<u8>, Error> {
        Ok(safetensors::serialize(self.network.parameters()?, None).map_err(candle_core::Error::wrap)?)
    }

    /// One step of descent. Gives the sum of the losses before it.
    fn step(&mut self, images: &[usize], truth: &Array2<Option<bool>>) -> candle_core::Result<f64> {
        let maps = self.maps(images)?;
        let device = self.network.device();
        let _gpu = lock_gpu(device);
        let logits = self.network.forward(&maps.to_device(device)?)?.flatten_all()?;
        let known = truth.iter().flatten().count() as f64;
        let (mut loss, mut slopes) = (0.0, Vec::with_capacity(truth.len()));
        for (logit, truth) in logits.to_vec1::<f32>()?.into_iter().map(f64::from).zip(truth) {
            slopes.push(truth.map_or(0.0, |truth| {
                let target = f64::from(truth);
                loss += softplus(logit) - logit * target;
                ((sigmoid(logit) - target) / known) as f32
            }));
        }
        // This product has the gradient of the mean loss, without the overflow of a sigmoid and a logarithm.
        self.descent.step(&(logits * Tensor::new(slopes, device)?)?.backward()?)?;
        Ok(loss)
    }

    fn maps(&self, rows: &[usize]) -> candle_core::Result<Tensor> {
        let rows = Tensor::from_iter(rows.iter().map(|&row| row as u32), &Device::Cpu)?;
        self.prepared.features.index_select(&rows, 0)
    }

    fn check_rows(&self, rows: &[usize]) -> Result<(), Error> {
        let total = self.prepared.rows();
        match rows.iter().find(|&&row| row >= total) {
            Some(row) => Err(Error::Invalid(format!("there is no row {row} among {total} prepared images"))),
            None => Ok(()),
        }
    }

    fn diverged(&self, epoch: usize) -> Error {
        let hint = format!("lower `learning_rate`, which is {:?}", self.options.learning_rate);
        Error::Invalid(format!("training diverged in epoch {epoch}; {hint}"))
    }
}

/// Dense layers as Keras starts them: weights uniform within the bound of Glorot and Bengio (2010), no bias.
fn glorot(blocks: &[Block], random: &mut Random) -> candle_core::Result<Tensors> {
    let mut tensors = Tensors::new();
    for layer in layers(blocks) {
        let bound = (6.0 / (layer.inputs + layer.outputs) as f64).sqrt();
        let draws =
            (0..layer.inputs * layer.outputs).map(|_| ((2.0 * random.uniform() - 1.0) * bound) as f32);
        let weight = Tensor::from_iter(draws, &Device::Cpu)?.reshape((layer.outputs, layer.inputs, 1, 1))?;
        tensors.insert(format!("{}.weight", layer.name), weight);
        tensors
            .insert(format!("{}.bias", layer.name), Tensor::zeros(layer.outputs, DType::F32, &Device::Cpu)?);
    }
    Ok(tensors)
}
