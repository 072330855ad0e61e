//! Who touched what, kept even when there is a fault, so that the lab can show how it came about.

use super::program::Space;
use super::{Access, Fault, Run};

/// What a dispatch did, as far as its first fault.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The buffers and workgroup variables, in the kernel's order.
    pub variables: Vec<Traced>,
    /// How many threads a workgroup has.
    pub workgroup_threads: u32,
    /// What stopped the run, if anything did.
    pub fault: Option<Fault>,
}

/// How one variable was used.
#[derive(Clone, Debug)]
pub struct Traced {
    /// Its name in the source.
    pub name: String,
    /// The bits of each word at the end, if it has been given any.
    pub words: Vec<Option<u32>>,
    /// Whether it is workgroup memory, which each workgroup has afresh.
    pub is_shared: bool,
    /// Its first 16,384 accesses or so.
    pub accesses: Vec<Access>,
    /// The word on which threads race, if that is the fault.
    pub race: Option<usize>,
}

impl Trace {
    pub(super) fn new(run: Run, fault: Option<Fault>) -> Self {
        let race = fault.as_ref().and_then(|fault| fault.race);
        let variables = run.memories.into_iter().enumerate();
        let variables = variables.map(|(number, memory)| Traced {
            name: memory.name,
            words: (memory.written.iter().zip(memory.words))
                .map(|(is_written, bits)| is_written.then_some(bits))
                .collect(),
            is_shared: memory.space == Space::Workgroup,
            accesses: memory.trace,
            race: race.and_then(|(variable, word)| (variable == number).then_some(word)),
        });
        Self {
            variables: variables.collect(),
            workgroup_threads: run.workgroup_threads,
            fault,
        }
    }
}
