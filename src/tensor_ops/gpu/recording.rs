//! Keeping what each kernel was given and what it gave, so that it can be run again elsewhere.

use std::cell::RefCell;
use std::rc::Rc;

use super::adapter::GpuError;
use super::memory::Span;
use super::queue::Queue;
use crate::scoped::{self, Setting};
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
    static RECORDED: Setting<Rc<RefCell<Vec<Recorded>>>> = const { Setting::new(None) };
}

/// Runs `work`, and reads back the buffers of each kernel that the calling thread runs in it.
pub fn record(work: impl FnOnce()) -> Vec<Recorded> {
    let recorded = Rc::default();
    let _restore = scoped::set(&RECORDED, Rc::clone(&recorded));
    work();
    recorded.take()
}

pub(super) fn run(
    queue: &Queue,
    launch: &Launch,
    outputs: &[Span],
    inputs: &[Span],
) -> Result<(), GpuError> {
    let Some(recorded) = scoped::get(&RECORDED) else {
        return queue.run(launch, outputs, inputs);
    };
    let read = |buffers: &[Span]| -> Result<Vec<_>, _> {
        buffers.iter().map(|&span| queue.download(span)).collect()
    };
    let before = read(&[outputs, inputs].concat())?;
    queue.run(launch, outputs, inputs)?;
    let (launch, after) = (launch.clone(), read(outputs)?);
    recorded.borrow_mut().push(Recorded {
        launch,
        before,
        after,
    });
    Ok(())
}
