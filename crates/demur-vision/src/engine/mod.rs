//! All that needs the feature `vision`.

mod architecture;
mod hub;
mod images;
mod inputs;
mod member;
mod network;
mod ops;
mod weights;

use std::sync::{Mutex, MutexGuard, PoisonError};

use candle_core::{Device, utils};
pub use inputs::{Inputs, Prepared, check};
pub use member::Member;

use crate::Error;

/// The device of this name. `auto` is the first GPU that works, else the CPU.
fn open_device(device: &'static str) -> Result<Device, Error> {
    let (built, open): (bool, fn(usize) -> candle_core::Result<Device>) = match device {
        "cuda" => (utils::cuda_is_available(), Device::new_cuda),
        "metal" => (utils::metal_is_available(), Device::new_metal),
        "auto" => return open_device("cuda").or_else(|_| open_device("metal")).or(Ok(Device::Cpu)),
        _ => return Ok(Device::Cpu),
    };
    let reason = match built.then(|| open(0)) {
        Some(Ok(opened)) => return Ok(opened),
        Some(Err(error)) => error.to_string(),
        None => format!("demur was built without `--features {device}`"),
    };
    Err(Error::Invalid(format!(
        "cannot use `device = \"{device}\"`: {reason}; choose \"cpu\" or \"auto\" to go on without it"
    )))
}

/// Lets one batch at a time onto the GPU, so that many threads need little more of its memory than one.
/// The holder must not call rayon, whose waiting thread could take up another batch.
fn lock_gpu(device: &Device) -> Option<MutexGuard<'static, ()>> {
    static GPU: Mutex<()> = Mutex::new(());
    (!device.is_cpu()).then(|| GPU.lock().unwrap_or_else(PoisonError::into_inner))
}
