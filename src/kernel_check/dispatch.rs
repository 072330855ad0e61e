//! Giving a kernel its buffers, and checking them before and after it runs.

use super::machine;
use super::memory::Memory;
use super::program::{Bytecode, Space, Variable};
use super::{Fault, FaultKind, Run, Trace};

const MAX_THREADS: u128 = 1 << 20;
/// For all the buffers together.
const MAX_WORDS: usize = 1 << 22;

/// What a buffer can be given or read as: `f32`, `u32` or `i32`.
pub trait Word: Copy + sealed::Bits {}

mod sealed {
    pub trait Bits {
        fn to_word(self) -> u32;
        fn from_word(word: u32) -> Self;
    }
}

macro_rules! words {
    ($($number:ty),*) => {$(
        impl Word for $number {}

        impl sealed::Bits for $number {
            fn to_word(self) -> u32 {
                u32::from_ne_bytes(self.to_ne_bytes())
            }

            fn from_word(word: u32) -> Self {
                Self::from_ne_bytes(word.to_ne_bytes())
            }
        }
    )*};
}
words!(f32, u32, i32);

/// A run that is being set up. Buffers go by their variables' names, and spare inputs are ignored.
///
/// ```
/// # use matchstick::kernel_check::Kernel;
/// let kernel = Kernel::parse(
///     "struct Params { count: u32, step: f32 }
///      @group(0) @binding(0) var<uniform> params: Params;
///      @group(0) @binding(1) var<storage, read_write> out: array<f32>;
///      @compute @workgroup_size(2)
///      fn main(@builtin(global_invocation_id) id: vec3u) {
///          if id.x < params.count { out[id.x] = f32(id.x) * params.step; }
///      }",
/// )?;
/// let params = [3, 0.5_f32.to_bits()];
/// let run = kernel.dispatch([2, 1, 1]).input("params", &params).output("out", 3).run()?;
/// assert_eq!(run.output::<f32>("out"), [0.0, 0.5, 1.0]);
/// # Ok::<(), matchstick::kernel_check::Fault>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing happens until `run` is called"]
pub struct Dispatch<'a> {
    program: &'a Bytecode,
    workgroups: [u32; 3],
    buffers: Vec<BoundBuffer>,
}

#[derive(Clone, Debug)]
struct BoundBuffer {
    name: String,
    length: usize,
    /// `None` for an output.
    words: Option<Vec<u32>>,
}

impl<'a> Dispatch<'a> {
    pub(super) fn new(program: &'a Bytecode, workgroups: [u32; 3]) -> Self {
        Dispatch {
            program,
            workgroups,
            buffers: Vec::new(),
        }
    }

    /// Fills a uniform or storage buffer, in WGSL's layout, so with any padding.
    ///
    /// The kernel may change one that is `read_write`, and [`Run::output`] then has the result.
    pub fn input<T: Word>(self, name: &str, words: &[T]) -> Self {
        // `run` refuses a longer one, so there is no need to copy it.
        let copied = if words.len() > MAX_WORDS { &[] } else { words };
        self.with(
            name,
            words.len(),
            Some(copied.iter().map(|it| it.to_word()).collect()),
        )
    }

    /// Adds a storage buffer of `length` words, each of which the kernel must write.
    pub fn output(self, name: &str, length: usize) -> Self {
        self.with(name, length, None)
    }

    fn with(mut self, name: &str, length: usize, words: Option<Vec<u32>>) -> Self {
        self.buffers.push(BoundBuffer {
            name: name.to_owned(),
            length,
            words,
        });
        self
    }

    /// Runs every thread.
    ///
    /// # Errors
    ///
    /// The first fault, which is the same every time. More than 2²⁰ threads, or more than 2²² words
    /// of buffers, is [`Unsupported`](FaultKind::Unsupported).
    pub fn run(self) -> Result<Run, Fault> {
        let (run, fault) = self.run_to_fault()?;
        fault.map_or(Ok(run), Err)
    }

    /// As [`run`](Self::run), but a fault that comes once the threads have started is in the trace.
    #[doc(hidden)]
    pub fn trace(self) -> Result<Trace, Fault> {
        let (run, fault) = self.run_to_fault()?;
        Ok(Trace::new(run, fault))
    }

    fn run_to_fault(mut self) -> Result<(Run, Option<Fault>), Fault> {
        let (program, threads) = (self.program, self.check_size()?);
        for (number, BoundBuffer { name, .. }) in self.buffers.iter().enumerate() {
            if self.buffers[..number].iter().any(|it| it.name == *name) {
                return Err(Fault::new(
                    FaultKind::Binding,
                    format!("`{name}` is supplied twice"),
                ));
            }
        }
        let mut memories = Vec::new();
        for variable in &program.variables {
            let mut memory = self.bind(variable)?.into_memory(variable.space, threads);
            memory.layout = Some(variable.layout.clone());
            memories.push(memory);
        }
        for unused in self.buffers {
            memories.push(unused.into_memory(Space::ReadOnly, 0));
        }

        let (barriers, mut fault) = match machine::run(program, self.workgroups, &mut memories) {
            Ok(barriers) => (barriers, None),
            Err(fault) => (0, Some(fault)),
        };
        for (number, memory) in memories.iter_mut().enumerate() {
            memory.histories = Vec::new();
            if memory.space != Space::Workgroup && fault.is_none() {
                fault = check_written(program, program.variables.get(number), memory).err();
            }
        }
        let run = Run {
            memories,
            declared: program.declared.clone(),
            threads,
            workgroup_threads: program.workgroup_size.iter().product(),
            barriers,
        };
        Ok((run, fault))
    }

    /// Returns the number of threads.
    fn check_size(&self) -> Result<usize, Fault> {
        let sizes = self.workgroups.iter().chain(&self.program.workgroup_size);
        let threads: u128 = sizes.map(|&size| u128::from(size)).product();
        let words: u128 = self.buffers.iter().map(|it| it.length as u128).sum();
        let message = if threads > MAX_THREADS {
            format!("the checker runs at most {MAX_THREADS} threads, not {threads}")
        } else if words > MAX_WORDS as u128 {
            format!("the checker holds at most {MAX_WORDS} words of buffers, not {words}")
        } else {
            return Ok(threads as usize);
        };
        Err(Fault::new(FaultKind::Unsupported, message))
    }

    /// Takes the buffer that was supplied for a variable, or makes one for workgroup memory.
    fn bind(&mut self, variable: &Variable) -> Result<BoundBuffer, Fault> {
        let Variable {
            name,
            space,
            layout,
            line,
            ..
        } = variable;
        let found = self.buffers.iter().position(|it| it.name == *name);
        let least = layout.least_words();
        let problem = match (space, found.map(|at| self.buffers.remove(at))) {
            (Space::Workgroup, None) => {
                return Ok(BoundBuffer {
                    name: name.clone(),
                    length: layout.words(),
                    words: None,
                });
            }
            (Space::Workgroup, Some(_)) => {
                "is supplied as a buffer, but is workgroup memory".into()
            }
            (_, None) => "is used, but no buffer of that name is supplied".into(),
            (Space::ReadOnly, Some(BoundBuffer { words: None, .. })) => {
                "is an output, so it must be `var<storage, read_write>`".into()
            }
            (_, Some(BoundBuffer { length, .. })) if length < least => {
                format!("needs {least} words, but its buffer has {length}")
            }
            (_, Some(buffer)) => return Ok(buffer),
        };
        let fault = Fault::new(FaultKind::Binding, format!("`{name}` {problem}"));
        Err(fault.quote(&self.program.source, *line))
    }
}

impl BoundBuffer {
    fn into_memory(self, space: Space, threads: usize) -> Memory {
        let written = self.words.is_some();
        let words = self.words.unwrap_or_else(|| vec![0; self.length]);
        Memory::new(&self.name, space, words, written, threads)
    }
}

fn check_written(
    program: &Bytecode,
    variable: Option<&Variable>,
    memory: &Memory,
) -> Result<(), Fault> {
    let (name, length) = (&memory.name, memory.words.len());
    let mut unwritten = (0..length).filter(|&word| !memory.written[word]);
    let fault = |message| Fault::new(FaultKind::UnwrittenOutput, message);
    let Some(variable) = variable else {
        let message = format!("the output `{name}` is never written: the kernel does not use it");
        return unwritten.next().map_or(Ok(()), |_| Err(fault(message)));
    };
    // Padding cannot be written, and is excused. Words past the end of the type are not.
    let layout = &variable.layout;
    let mut missed = unwritten.filter_map(|word| match variable.address(word) {
        Some(address) => Some(format!("`{address}`")),
        None if layout.open_end().is_some() || word < layout.words() => None,
        None => Some(format!("word {word}, which is past the end of `{name}`")),
    });
    let Some(first) = missed.next() else {
        return Ok(());
    };
    let count = 1 + missed.count();
    Err(fault(format!("no thread writes {first}"))
        .quote(&program.source, variable.line)
        .note(format!(
            "That output lacks {count} of its {length} words. Check the guards and the indices."
        )))
}
