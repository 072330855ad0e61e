//! What a kernel did.

use std::fmt;

use super::memory::Memory;
use super::{Access, Word};

/// The results of a dispatch that had no fault, and how it used memory.
///
/// ```
/// # use matchstick::kernel_check::Kernel;
/// let kernel = Kernel::parse(
///     "@group(0) @binding(0) var<storage, read_write> x: array<i32>;
///      @compute @workgroup_size(2)
///      fn main(@builtin(local_invocation_index) i: u32) {
///          if i == 1 { x[0] += x[1]; }
///      }",
/// )?;
/// let run = kernel.dispatch([1, 1, 1]).input("x", &[3, 4]).run()?;
/// assert_eq!(run.output::<i32>("x"), [7, 4]);
/// assert_eq!((run.reads("x"), run.writes("x")), (vec![0, 2], vec![0, 1]));
/// assert_eq!(run.barriers(), 0);
/// # Ok::<(), matchstick::kernel_check::Fault>(())
/// ```
#[derive(Clone)]
pub struct Run {
    pub(super) memories: Vec<Memory>,
    pub(super) declared: Vec<String>,
    pub(super) threads: usize,
    pub(crate) workgroup_threads: u32,
    pub(super) barriers: usize,
}

impl Run {
    /// What a buffer holds at the end.
    ///
    /// # Panics
    ///
    /// If there is no buffer of that name.
    #[track_caller]
    pub fn output<T: Word>(&self, name: &str) -> Vec<T> {
        let Some(memory) = self.memory(name) else {
            panic!("cannot read `{name}`: no buffer of that name was supplied");
        };
        memory
            .words
            .iter()
            .map(|&word| T::from_word(word))
            .collect()
    }

    /// How many words of a buffer or workgroup variable each thread read, counting repeats.
    ///
    /// The threads are in order of workgroup and then of local index, with x changing fastest.
    ///
    /// # Panics
    ///
    /// If the name was neither declared nor supplied.
    #[track_caller]
    pub fn reads(&self, name: &str) -> Vec<usize> {
        self.counts(name, false)
    }

    /// As [`reads`](Self::reads), for writes. A function like `atomicAdd` counts as one of each.
    #[track_caller]
    pub fn writes(&self, name: &str) -> Vec<usize> {
        self.counts(name, true)
    }

    /// The most barriers that any workgroup passed. A `workgroupUniformLoad` is two.
    pub fn barriers(&self) -> usize {
        self.barriers
    }

    #[track_caller]
    fn counts(&self, name: &str, writes: bool) -> Vec<usize> {
        let memory = self.memory(name);
        assert!(
            memory.is_some() || self.declared.iter().any(|declared| declared == name),
            "cannot count accesses to `{name}`: it was neither declared nor supplied"
        );
        let mut counts = vec![0; self.threads];
        for (count, both) in counts
            .iter_mut()
            .zip(memory.map_or(&[][..], |it| &it.counts))
        {
            *count = both[usize::from(writes)] as usize;
        }
        counts
    }

    /// A variable's length in words, and its first accesses.
    pub(crate) fn trace(&self, name: &str) -> Option<(usize, &[Access])> {
        self.memory(name).map(|it| (it.words.len(), &it.trace[..]))
    }

    /// What selects a word of a variable, such as `[3].x`. Padding has no name.
    pub(crate) fn suffix(&self, name: &str, word: usize) -> Option<String> {
        self.memory(name)?.layout.as_ref()?.suffix(word)
    }

    fn memory(&self, name: &str) -> Option<&Memory> {
        self.memories.iter().find(|memory| memory.name == name)
    }
}

// Leaves out the buffers and traces, which would bury the message of a failed test.
impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Run");
        fields
            .field("threads", &self.threads)
            .field("barriers", &self.barriers);
        fields.finish_non_exhaustive()
    }
}
