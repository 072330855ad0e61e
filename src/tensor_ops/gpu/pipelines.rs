//! Compiling kernels, once for each formula and pair of types.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::adapter::{Connection, GpuError};
use super::counts::note;
use crate::tensor_ops::wgsl::{Program, WordType};

#[derive(Clone)]
pub(super) struct CompiledKernel {
    pub code: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
}

/// The kernels that run without wgpu's checks on indices and loops. The course's own may be a
/// student's, and a few others take addresses from a tensor, so those keep them.
const PROVED: [&str; 16] = [
    "adam",
    "add_scaled",
    "attention",
    "attention_gradient",
    "col2im",
    "convolution",
    "fold",
    "layer_norm",
    "layer_norm_gradient",
    "place",
    "product",
    "scan",
    "select",
    "softmax",
    "softmax_gradient",
    "winners",
];

/// A kernel's name, formula, types, and numbers of outputs and inputs.
type Variant = (&'static str, &'static str, [WordType; 2], [usize; 2]);

#[derive(Default)]
pub(super) struct Pipelines(HashMap<Variant, CompiledKernel>);

impl Pipelines {
    /// `program`, whose bindings are two uniforms, then its outputs, and then its inputs.
    pub fn get(
        &mut self,
        connection: &Connection,
        program: &Program,
        buffers: [usize; 2],
    ) -> Result<&CompiledKernel, GpuError> {
        Ok(
            match self
                .0
                .entry((program.name, program.expression, program.types, buffers))
            {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => {
                    note(|counts| counts.compilations += 1);
                    place.insert(compile(connection, program, buffers)?)
                }
            },
        )
    }
}

fn compile(
    connection: &Connection,
    program: &Program,
    buffers: [usize; 2],
) -> Result<CompiledKernel, GpuError> {
    let (label, source) = (
        Some(program.name),
        wgpu::ShaderSource::Wgsl(program.source().into()),
    );
    // Without the tuned kernels this is a workspace, where the strides are a student's too.
    let is_checked = !(cfg!(feature = "tuned") && PROVED.contains(&program.name));
    let checks = wgpu::ShaderRuntimeChecks {
        bounds_checks: is_checked,
        force_loop_bounding: is_checked,
        ..Default::default()
    };
    let mut complaints = Vec::new();
    // What the system's own shader compiler refuses is an internal error. It does the device no harm.
    let compiled = connection.catching(wgpu::ErrorFilter::Internal, |_| {
        connection.catching(wgpu::ErrorFilter::Validation, |device| {
            let descriptor = wgpu::ShaderModuleDescriptor { label, source };
            // SAFETY: the addresses and loops of an unchecked kernel follow from the sizes and strides
            // of its arrays alone. The tests replay each in the kernel checker, which finds any access
            // out of bounds, and any loop that does not end.
            #[allow(unsafe_code)]
            let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
            complaints = pollster::block_on(module.get_compilation_info()).messages;
            link(device, label, &module, buffers)
        })
    });
    // Only the compiler's own complaint shows the line.
    compiled.flatten().map_err(|error| {
        let cause = (complaints.pop()).map_or(error.to_string(), |last| last.message);
        GpuError::Kernel(format!("{}: {cause}", program.name))
    })
}

fn link(
    device: &wgpu::Device,
    label: Option<&str>,
    module: &wgpu::ShaderModule,
    [outputs, inputs]: [usize; 2],
) -> CompiledKernel {
    // Left to work this out itself, wgpu would leave out a buffer that the kernel does not touch.
    let entry = |binding: usize| wgpu::BindGroupLayoutEntry {
        binding: binding as u32,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty: match binding {
                0 | 1 => wgpu::BufferBindingType::Uniform,
                _ => wgpu::BufferBindingType::Storage {
                    read_only: binding >= 2 + outputs,
                },
            },
            has_dynamic_offset: false,
            min_binding_size: None,
        },
        count: None,
    };
    let entries = Vec::from_iter((0..2 + outputs + inputs).map(entry));
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label,
        entries: &entries,
    });
    let code = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(
            &device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&layout)],
                immediate_size: 0,
            }),
        ),
        module,
        entry_point: None,
        // No kernel reads workgroup memory that it has not written: the kernel checker sees to that.
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    });
    CompiledKernel { code, layout }
}
