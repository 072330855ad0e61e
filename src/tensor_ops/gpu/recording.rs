//! Keeping what each kernel was given and what it gave, so that it can be run again elsewhere.

use std::cell::RefCell;

use super::adapter::GpuError;
use super::memory::Memory;
use super::queue::Queue;
use crate::tensor_ops::wgsl::Launch;

/// One run of a kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recorded {
    /// The kernel, and its uniforms.
    pub launch: Launch,
    /// The words of its outputs and then of its inputs, in the order of their bindings.
    pub before: Vec<Vec<u32>>,
    /// The words of its outputs once it had run.
    pub after: Vec<Vec<u32>>,
}

thread_local! {
    static RECORDED: RefCell<Option<Vec<Recorded>>> = const { RefCell::new(None) };
}

/// Runs `work`, and reads back the buffers of each kernel that the calling thread runs in it.
pub fn record(work: impl FnOnce()) -> Vec<Recorded> {
    let _restore = scopeguard::guard(RECORDED.replace(Some(Vec::new())), |outer| {
        RECORDED.set(outer)
    });
    work();
    RECORDED.take().unwrap_or_default()
}

pub(super) fn run(
    queue: &Queue,
    launch: &Launch,
    outputs: &[&Memory],
    inputs: &[&Memory],
) -> Result<(), GpuError> {
    if RECORDED.with_borrow(Option::is_none) {
        return queue.run(launch, outputs, inputs);
    }
    let read = |buffers: &[&Memory]| -> Result<Vec<_>, _> {
        buffers
            .iter()
            .map(|memory| queue.download(memory, 0..memory.bytes))
            .collect()
    };
    let before = read(&[outputs, inputs].concat())?;
    queue.run(launch, outputs, inputs)?;
    let (launch, after) = (launch.clone(), read(outputs)?);
    RECORDED.with_borrow_mut(|all| {
        all.get_or_insert_default().push(Recorded {
            launch,
            before,
            after,
        })
    });
    Ok(())
}
