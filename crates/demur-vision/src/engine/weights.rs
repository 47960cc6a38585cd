//! Reads an encoder's tensors from a safetensors file, and the normalisation that they expect.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use candle_core::{DType, Device, Tensor};
use demur_core::Observer;
use safetensors::Dtype;
use safetensors::tensor::Metadata;
use sha2::{Digest, Sha256};

use super::architecture::{Architecture, tensors};
use super::hub::Hub;
use super::network::Tensors;
use crate::Error;
use crate::options::{Encoder, Source};

const WEIGHTS_FILE: &str = "model.safetensors";
const CONFIG_FILE: &str = "config.json";
const FLOATS: [Dtype; 4] = [Dtype::F16, Dtype::BF16, Dtype::F32, Dtype::F64];

#[derive(Debug)]
pub(super) struct Weights {
    pub(super) tensors: Tensors,
    pub(super) normalisation: Normalisation,
    pub(super) checksum: String,
}

impl Weights {
    pub(super) fn load(source: &Source, encoder: Encoder, observer: &dyn Observer) -> Result<Self, Error> {
        let path = match source {
            Source::Hub(name) => Hub::from_environment().fetch(name, WEIGHTS_FILE, CONFIG_FILE, observer)?,
            Source::Local(folder) if folder.is_dir() => folder.join(WEIGHTS_FILE),
            Source::Local(path) => path.clone(),
        };
        let mut hasher = Sha256::new();
        let tensors = read_tensors(&path, encoder, &mut hasher)?;
        let normalisation = Normalisation::read(&path.with_file_name(CONFIG_FILE))?;
        for value in [normalisation.mean, normalisation.deviation].as_flattened() {
            hasher.update(value.to_le_bytes());
        }
        Ok(Self { tensors, normalisation, checksum: format!("{:x}", hasher.finalize()) })
    }
}

fn cannot_read(path: &Path, reason: &str) -> Error {
    Error::Invalid(format!("cannot read the weights' file {}: {reason}", path.display()))
}

/// Reads only the encoder: nine tenths of VGG16's file are a classifier that is not used.
fn read_tensors(path: &Path, encoder: Encoder, hasher: &mut Sha256) -> Result<Tensors, Error> {
    let unreadable = |reason: String| cannot_read(path, &reason);
    let failed = |error: io::Error| unreadable(error.to_string());
    let mut file = File::open(path).map_err(failed)?;
    let (start, header) = read_header(&mut file).map_err(failed)?;
    let wanted = tensors(&Architecture::new(encoder, true).frozen);
    if let Some(reason) = mismatch(&header, &wanted) {
        return Err(Error::Invalid(format!(
            "{} does not hold {} weights: {reason}; set `encoder` to match, or give weights with the tensor names \
             of timm and torchvision",
            path.display(),
            encoder.title()
        )));
    }

    let (stored, mut result) = (header.tensors(), Tensors::new());
    for (name, shape) in wanted {
        let info = stored[&name];
        let Some(kind) = DType::try_from(info.dtype).ok().filter(|_| FLOATS.contains(&info.dtype)) else {
            return Err(unreadable(format!("`{name}` holds {}, not F16, BF16, F32 or F64", info.dtype)));
        };
        let mut bytes = vec![0; info.data_offsets.1 - info.data_offsets.0];
        file.seek(SeekFrom::Start(start + info.data_offsets.0 as u64)).map_err(failed)?;
        file.read_exact(&mut bytes).map_err(failed)?;
        hasher.update(kind.as_str());
        hasher.update(&bytes);
        let tensor = Tensor::from_raw_buffer(&bytes, kind, &shape, &Device::Cpu)?.to_dtype(DType::F32)?;
        let values = tensor.flatten_all()?.to_vec1::<f32>()?;
        let least = if name.ends_with("running_var") { 0.0 } else { f32::MIN };
        if let Some(value) = values.iter().find(|value| !(least..=f32::MAX).contains(value)) {
            return Err(unreadable(format!("`{name}` holds the value {value}")));
        }
        result.insert(name, tensor);
    }
    Ok(result)
}

/// Where the tensors' bytes start, and the table of them.
fn read_header(file: &mut File) -> io::Result<(u64, Metadata)> {
    let foreign = || {
        io::Error::other(
            "it is not a safetensors file; convert a PyTorch checkpoint with safetensors.torch.save_file",
        )
    };
    let size = file.metadata()?.len();
    let mut length = [0; 8];
    file.read_exact(&mut length).map_err(|_| foreign())?;
    let length = u64::from_le_bytes(length);
    if length > size - 8 {
        return Err(foreign());
    }
    let header: Metadata =
        serde_json::from_reader(io::BufReader::new(file.take(length))).map_err(|_| foreign())?;
    let expected = (8 + length).saturating_add(header.data_len() as u64);
    if size < expected {
        return Err(io::Error::other(format!(
            "it is cut short at {size} of {expected} bytes; fetch it again"
        )));
    }
    Ok((8 + length, header))
}

/// How the file's tensors differ from those wanted, if they do.
fn mismatch(header: &Metadata, wanted: &[(String, Vec<usize>)]) -> Option<String> {
    let fault = |(name, shape): &(String, Vec<usize>)| match header.info(name) {
        None => Some(format!("`{name}` of shape {shape:?} is missing")),
        Some(info) => {
            (info.shape != *shape).then(|| format!("`{name}` has shape {:?}, not {shape:?}", info.shape))
        }
    };
    let mut faults: Vec<String> = wanted.iter().filter_map(fault).collect();
    // A deeper network of the family, such as ResNet-34, has all the tensors wanted and more between them.
    let is_surplus = |name: &String| {
        (name.starts_with("layer") || name.starts_with("features."))
            && !name.ends_with("num_batches_tracked")
            && wanted.iter().all(|(known, _)| known != name)
    };
    for name in header.offset_keys().into_iter().filter(is_surplus) {
        faults.push(format!("`{name}` of shape {:?} does not belong", header.info(&name)?.shape));
    }
    match faults.as_slice() {
        [] => None,
        [only] => Some(only.clone()),
        [first, ..] => Some(format!("{first} ({} tensors differ in all)", faults.len())),
    }
}

/// What is taken from red, green and blue on the scale from 0 to 1, and what they are then divided by.
#[derive(Clone, Copy, Debug)]
pub(super) struct Normalisation {
    mean: [f32; 3],
    deviation: [f32; 3],
}

impl Normalisation {
    const IMAGENET: Self = Self { mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] };

    /// That of timm's `config.json`. Where there is none, or it is silent, ImageNet's.
    fn read(path: &Path) -> Result<Self, Error> {
        let unreadable = |reason: String| cannot_read(path, &reason);
        let text = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::IMAGENET),
            other => other.map_err(|error| unreadable(error.to_string()))?,
        };
        let config: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| unreadable(format!("it is not JSON: {error}")))?;
        let settings = config.get("pretrained_cfg").unwrap_or(&config);
        let triple = |key: &str, default, least: f32, kind: &str| match settings.get(key) {
            None => Ok(default),
            Some(value) => serde_json::from_value::<[f32; 3]>(value.clone())
                .ok()
                .filter(|triple| triple.iter().all(|value| (least..=1.0).contains(value)))
                .ok_or_else(|| unreadable(format!("`{key}` must be three numbers {kind}, not {value}"))),
        };
        Ok(Self {
            mean: triple("mean", Self::IMAGENET.mean, 0.0, "from 0 to 1")?,
            deviation: triple("std", Self::IMAGENET.deviation, 1e-6, "above 0 and at most 1")?,
        })
    }

    pub(super) fn apply(&self, pixel: [u8; 3]) -> [f32; 3] {
        std::array::from_fn(|colour| {
            (f32::from(pixel[colour]) / 255.0 - self.mean[colour]) / self.deviation[colour]
        })
    }
}
