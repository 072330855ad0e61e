//! Running a project on the device that was chosen.

use anyhow::Result;
use matchstick::prelude::*;

/// Runs `work` with `device` as the default.
pub fn on_device<T>(device: Device, work: impl FnOnce() -> Result<T>) -> Result<T> {
    #[cfg(feature = "gpu")]
    if device == Device::Gpu {
        return on_gpu(work);
    }
    with_device(device, work)
}

/// Names the adapter first. What it cannot do is no bug, so that is an error and not a panic.
#[cfg(feature = "gpu")]
fn on_gpu<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    use std::any::Any;
    use std::panic;

    use anyhow::{Context, anyhow};

    const FAILURE: &str = "cannot use the GPU";
    fn failure(payload: &(dyn Any + Send)) -> Option<&String> {
        payload
            .downcast_ref::<String>()
            .filter(|message| message.starts_with(FAILURE))
    }

    let adapter = matchstick::tensor_ops::gpu::adapter().context(FAILURE)?;
    let kind = if adapter.is_software {
        ", which is software, and slower than --device cpu"
    } else {
        ""
    };
    eprintln!("adapter: {}{kind}", adapter.name);
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if failure(panic.payload()).is_none() {
            usual(panic);
        }
    }));
    panic::catch_unwind(panic::AssertUnwindSafe(|| with_device(Device::Gpu, work))).unwrap_or_else(
        |payload| match failure(&*payload) {
            Some(message) => Err(anyhow!("{message}")),
            None => panic::resume_unwind(payload),
        },
    )
}
