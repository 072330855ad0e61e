//! From source text to a kernel that can be dispatched.

use std::error::Error;
use std::iter::successors;

use naga::back::PipelineConstants;
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::valid::{Capabilities, ExpressionError, ValidationError, ValidationFlags, Validator};
use naga::{ShaderStage, WithSpan};

use super::compile::compile;
use super::program::{Bytecode, Space};
use super::{Dispatch, Fault, FaultKind};

/// A compute shader, ready to run any number of times.
///
/// ```
/// # use matchstick::kernel_check::Kernel;
/// let kernel = Kernel::parse(
///     "var<workgroup> tile: array<f32, 32>;
///      @compute @workgroup_size(8, 4)
///      fn main(@builtin(local_invocation_index) i: u32) { tile[i] = 0.0; }",
/// )?;
/// assert_eq!(kernel.workgroup_size(), [8, 4, 1]);
/// assert_eq!(kernel.workgroup_bytes(), 128);
/// kernel.dispatch([2, 1, 1]).run()?;
/// # Ok::<(), matchstick::kernel_check::Fault>(())
/// ```
#[derive(Clone, Debug)]
pub struct Kernel {
    program: Bytecode,
}

impl Kernel {
    /// Reads WGSL that has one `@compute` entry point. Each `override` takes its default.
    ///
    /// # Errors
    ///
    /// [`Invalid`](FaultKind::Invalid), [`Unsupported`](FaultKind::Unsupported), or
    /// [`OutOfBounds`](FaultKind::OutOfBounds) for a constant index.
    pub fn parse(source: &str) -> Result<Kernel, Fault> {
        let module = naga::front::wgsl::parse_str(source).map_err(|error| {
            let line = error.location(source).map(|at| at.line_number as usize);
            invalid(&error.emit_to_string(source)).at(line)
        })?;
        // With every capability allowed, what the checker lacks is not mistaken for bad WGSL.
        let info = Validator::new(ValidationFlags::all(), Capabilities::all())
            .validate(&module)
            .map_err(|error| rejected(source, &error))?;

        let entries = module.entry_points.iter();
        let entries: Vec<_> = entries
            .filter(|entry| entry.stage == ShaderStage::Compute)
            .collect();
        let [entry] = entries[..] else {
            let count = entries.len();
            return Err(invalid(&format!(
                "it needs one function marked @compute, and has {count}"
            )));
        };
        let only = Some((entry.stage, entry.name.as_str()));
        let (resolved, info) = process_overrides(&module, &info, only, &PipelineConstants::new())
            .map_err(|error| unresolved(source, error))?;

        let mut program = compile(source, &resolved, &info)?;
        let globals = module.global_variables.iter();
        program.declared = globals.filter_map(|(_, it)| it.name.clone()).collect();
        Ok(Kernel { program })
    }

    /// The threads of a workgroup along each axis, as `@workgroup_size` gives them.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.program.workgroup_size
    }

    /// The total size of the `var<workgroup>` variables that the kernel uses.
    pub fn workgroup_bytes(&self) -> usize {
        let variables = self.program.variables.iter();
        let shared = variables.filter(|variable| variable.space == Space::Workgroup);
        shared.map(|variable| 4 * variable.layout.words()).sum()
    }

    /// Begins a run with so many workgroups along each axis.
    pub fn dispatch(&self, workgroups: [u32; 3]) -> Dispatch<'_> {
        Dispatch::new(&self.program, workgroups)
    }
}

fn invalid(reason: &str) -> Fault {
    let reason = reason.trim_start_matches("error: ").trim_end();
    Fault::new(FaultKind::Invalid, format!("invalid kernel: {reason}"))
}

fn rejected(source: &str, error: &WithSpan<ValidationError>) -> Fault {
    let outermost: &dyn Error = error.as_inner();
    let causes: Vec<_> = successors(Some(outermost), |&cause| cause.source()).collect();
    // The spans narrow from the function to the expression.
    let narrowest = error.spans().last().map(|&(span, _)| span);
    let line = narrowest.map(|span| span.location(source).line_number);
    match (causes[causes.len() - 1].downcast_ref(), narrowest.zip(line)) {
        (Some(ExpressionError::IndexOutOfBounds(_, index)), Some((span, line))) => {
            let address = &source[span];
            let message = format!("`{address}` is out of bounds: there is no element {index}");
            Fault::new(FaultKind::OutOfBounds, message).quote(source, line)
        }
        _ => invalid(&error.emit_to_string(source)).at(line.map(|line| line as usize)),
    }
}

fn unresolved(source: &str, error: PipelineConstantError) -> Fault {
    match error {
        PipelineConstantError::MissingValue(name) => Fault::new(
            FaultKind::Unsupported,
            format!("the checker does not support an override with no default, such as `{name}`"),
        ),
        PipelineConstantError::ValidationError(error) => rejected(source, &error),
        other => invalid(&other.to_string()),
    }
}
