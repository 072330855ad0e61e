//! Runs a WGSL compute shader on the CPU, and finds the mistakes that a GPU lets slip.
//!
//! ```
//! use matchstick::kernel_check::{FaultKind, Kernel};
//!
//! let reverse = "
//!     @group(0) @binding(0) var<storage> x: array<f32>;
//!     @group(0) @binding(1) var<storage, read_write> out: array<f32>;
//!     var<workgroup> tile: array<f32, 4>;
//!
//!     @compute @workgroup_size(4)
//!     fn main(@builtin(local_invocation_index) i: u32) {
//!         tile[i] = x[i];
//!         workgroupBarrier();
//!         out[i] = tile[3 - i];
//!     }";
//! let run = |source: &str| {
//!     let x = [1.0_f32, 2.0, 3.0, 4.0];
//!     Kernel::parse(source)?.dispatch([1, 1, 1]).input("x", &x).output("out", 4).run()
//! };
//! assert_eq!(run(reverse)?.output::<f32>("out"), [4.0, 3.0, 2.0, 1.0]);
//!
//! let fault = run(&reverse.replace("workgroupBarrier();", "")).unwrap_err();
//! assert_eq!(fault.kind(), FaultKind::Race);
//! # Ok::<(), matchstick::kernel_check::Fault>(())
//! ```
//!
//! naga reads the source, and `compile` turns that into a `program` of instructions on 32-bit
//! words. The `machine` runs each thread in turn as far as its next barrier, while `memory`
//! remembers who touched each word. A race is found from that record and not from a wrong result,
//! so one order of the threads is enough.

mod compile;
mod dispatch;
mod fault;
mod formulas;
mod kernel;
mod layout;
mod machine;
mod memory;
mod program;
mod report;
mod run;
mod trace;

pub use dispatch::{Dispatch, Word};
pub use fault::{Fault, FaultKind};
pub use kernel::Kernel;
pub use run::Run;
#[doc(hidden)]
pub use {
    memory::{Access, MAX_TRACE},
    trace::{Trace, Traced},
};
