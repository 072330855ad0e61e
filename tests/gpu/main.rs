//! What is particular to `Device::Gpu`. Every test here fails if there is no adapter.

#[path = "../library/accuracy.rs"]
mod accuracy;
#[path = "../../benches/workloads/definitions.rs"]
mod definitions;
mod flash;
mod functions;
mod kernels;
mod limits;
mod runs;
#[cfg(feature = "translate")]
mod shaders;
mod sizes;
mod training;
#[path = "../../benches/workloads/workload.rs"]
#[expect(dead_code, reason = "the tests choose the device")]
mod workload;

use matchstick::prelude::*;

const DEVICES: [Device; 1] = [Device::Gpu];

fn on_gpu<R>(work: impl FnOnce() -> R) -> R {
    with_device(Device::Gpu, work)
}

/// Whether two numbers agree to within `tolerance` of the larger of `floor` and the one expected.
fn close(got: f32, expected: f32, tolerance: f32, floor: f32) -> bool {
    let near =
        expected.is_finite() && (got - expected).abs() <= tolerance * expected.abs().max(floor);
    near || got == expected || (got.is_nan() && expected.is_nan())
}

/// Checks that `work`, from one seed, gives on the GPU what it gives on the CPU.
#[track_caller]
fn agrees(name: &str, tolerance: f32, floor: f32, work: impl Fn() -> Tensor) {
    let [expected, got] = [Device::Cpu, Device::Gpu].map(|device| {
        manual_seed(0);
        let result = with_device(device, &work);
        assert_eq!(result.device(), device);
        result
    });
    assert_eq!(
        (got.shape(), got.dtype()),
        (expected.shape(), expected.dtype()),
        "{name}"
    );
    for (i, (got, expected)) in got.to_vec().into_iter().zip(expected.to_vec()).enumerate() {
        assert!(
            close(got, expected, tolerance, floor),
            "{name}: element {i} is {got}, not {expected}"
        );
    }
}
