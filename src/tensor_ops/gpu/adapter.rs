//! Finding a GPU, and what can go wrong with one.

use std::sync::{Arc, OnceLock};

use pollster::block_on;

/// A GPU, or a program that stands in for one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapter {
    /// What its driver calls it.
    pub name: String,
    /// The interface to it, such as `metal`, and the driver's name and version if that gives them.
    pub driver: String,
    /// Whether it runs on the CPU. The times of such an adapter say nothing about a GPU.
    pub is_software: bool,
    /// The most bytes that a kernel can read or write in one tensor. Each element takes 4.
    pub largest_tensor: u64,
    /// The most bytes of a tensor that is moved to it. Linear layers and embeddings read a larger weight in parts.
    pub largest_weight: u64,
}

/// Why the GPU cannot do something.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// No adapter was found, or it would not open.
    #[error(
        "no adapter was found ({0}). Install your GPU's driver, or a software adapter such as Mesa's (mesa-vulkan-drivers)"
    )]
    NoAdapter(String),
    /// A tensor is past the adapter's limit.
    #[error(
        "a tensor of {bytes} bytes is past the limit of {limit} that this adapter has for one buffer"
    )]
    #[non_exhaustive]
    TooLarge {
        /// What it needs.
        bytes: u64,
        /// What the adapter allows.
        limit: u64,
    },
    /// There is no room for this many more bytes.
    #[error("it has no memory left for {0} more bytes")]
    OutOfMemory(u64),
    /// A kernel does not compile, for this reason.
    #[error("a kernel does not compile: {0}")]
    Kernel(String),
    /// The device stopped working, for this reason. That lasts until the program ends.
    #[error("the device was lost, with its tensors: {0}")]
    Lost(String),
}

/// An open device.
pub(super) struct Connection {
    pub adapter: Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    lost: Arc<OnceLock<String>>,
}

pub(super) fn open() -> Result<Connection, GpuError> {
    let mut settings = wgpu::InstanceDescriptor::new_without_display_handle();
    // A debug build would otherwise ask for Vulkan's validation layers, which are slow.
    settings.flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(settings.with_env());
    let wanted = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::from_env()
            .unwrap_or(wgpu::PowerPreference::HighPerformance),
        ..Default::default()
    };
    let adapter = block_on(instance.request_adapter(&wanted))
        .map_err(|error| GpuError::NoAdapter(error.to_string()))?;
    let (info, limits) = (adapter.get_info(), adapter.limits());
    let request = wgpu::DeviceDescriptor {
        required_limits: limits.clone(),
        ..Default::default()
    };
    let (device, queue) = block_on(adapter.request_device(&request))
        .map_err(|error| GpuError::NoAdapter(format!("{} would not open: {error}", info.name)))?;

    let lost = Arc::new(OnceLock::new());
    let [on_loss, on_error] = [Arc::clone(&lost), Arc::clone(&lost)];
    device.set_device_lost_callback(move |reason, words| {
        drop(on_loss.set(format!("{reason:?} {words}").trim().into()))
    });
    // After an error that nothing was waiting for, no result can be trusted.
    device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
        drop(on_error.set(error.to_string()))
    }));
    let adapter = Adapter {
        driver: format!("{} {} {}", info.backend, info.driver, info.driver_info)
            .trim()
            .into(),
        name: info.name,
        is_software: info.device_type == wgpu::DeviceType::Cpu,
        // Kernels count in 32 bits, whatever the adapter allows.
        largest_tensor: (limits
            .max_storage_buffer_binding_size
            .min(limits.max_buffer_size))
        .min(u32::MAX.into()),
        // Reading one back takes a word more.
        largest_weight: (limits.max_buffer_size - 4).min(4 * i32::MAX as u64),
    };
    Ok(Connection {
        adapter,
        device,
        queue,
        limits,
        lost,
    })
}

impl Connection {
    pub fn check(&self) -> Result<(), GpuError> {
        self.lost
            .get()
            .map_or(Ok(()), |cause| Err(GpuError::Lost(cause.clone())))
    }

    /// Gives the device up for good.
    pub fn lose(&self, cause: &str) -> GpuError {
        GpuError::Lost(self.lost.get_or_init(|| cause.into()).clone())
    }

    /// The most buffers that a kernel may have, besides its two uniforms.
    pub fn most_buffers(&self) -> usize {
        let in_all = (self.limits).max_buffers_and_acceleration_structures_per_shader_stage;
        (self.limits.max_storage_buffers_per_shader_stage).min(in_all.saturating_sub(2)) as usize
    }

    /// The result of `work`, or the first error of one `kind` that it caused.
    pub fn catching<T>(
        &self,
        kind: wgpu::ErrorFilter,
        work: impl FnOnce(&wgpu::Device) -> T,
    ) -> Result<T, wgpu::Error> {
        let scope = self.device.push_error_scope(kind);
        let result = work(&self.device);
        block_on(scope.pop()).map_or(Ok(result), Err)
    }

    pub fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer, GpuError> {
        let request = wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        };
        let buffer = self.catching(wgpu::ErrorFilter::OutOfMemory, |device| {
            device.create_buffer(&request)
        });
        self.check()?;
        buffer.map_err(|_| GpuError::OutOfMemory(size))
    }

    /// Waits for one submission, or for all.
    pub fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<(), GpuError> {
        let waited = self.device.poll(wgpu::PollType::Wait {
            submission_index,
            timeout: None,
        });
        self.check()?;
        waited
            .map(drop)
            .map_err(|error| GpuError::Lost(error.to_string()))
    }
}
