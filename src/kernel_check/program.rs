//! A kernel as a flat list of instructions on 32-bit words.
//!
//! Each thread has its own registers, which hold its values and its variables. A vector is several
//! registers. Every call is inlined, so a thread's position also says which calls led there.

use std::ops::Range;

use super::layout::TypeLayout;

pub(super) type Register = usize;
/// A function of up to three words. Floats come and go as their bits, and `true` is 1.
pub(super) type WordFn = fn(u32, u32, u32) -> u32;

// The registers that are set before a thread starts.
pub(super) const ZERO: Register = 0;
pub(super) const LOCAL_INDEX: Range<Register> = 1..2;
pub(super) const LOCAL_ID: Range<Register> = 2..5;
pub(super) const GLOBAL_ID: Range<Register> = 5..8;
pub(super) const WORKGROUP_ID: Range<Register> = 8..11;
pub(super) const NUM_WORKGROUPS: Range<Register> = 11..14;

#[derive(Clone, Debug, Default)]
pub(super) struct Bytecode {
    pub source: String,
    pub workgroup_size: [u32; 3],
    pub code: Vec<Instruction>,
    /// The source line of each instruction.
    pub lines: Vec<u32>,
    /// What the registers hold at the start: constants, private variables, and zeros.
    pub registers: Vec<u32>,
    /// The buffers and workgroup variables that the code uses.
    pub variables: Vec<Variable>,
    /// The names of all the global variables, used or not.
    pub declared: Vec<String>,
    /// Each loop comes before those that enclose it.
    pub loops: Vec<Loop>,
}

impl Bytecode {
    /// The loops around an instruction, innermost first.
    pub fn loops_around(&self, position: usize) -> impl Iterator<Item = &Loop> {
        let loops = self.loops.iter();
        loops.filter(move |each| each.code.contains(&position))
    }
}

#[derive(Clone, Debug)]
pub(super) enum Instruction {
    Compute {
        to: Register,
        formula: WordFn,
        from: [Register; 3],
    },
    Copy {
        to: Register,
        from: Register,
    },
    /// Checks each index, and adds up how many words they skip.
    Locate {
        to: Register,
        path: Box<Path>,
    },
    /// A copy from a register that an index chooses.
    Gather {
        to: Register,
        from: Address,
    },
    /// A copy to a register that an index chooses.
    Scatter {
        to: Address,
        from: Register,
    },
    Load {
        to: Register,
        variable: usize,
        from: Address,
        atomic: bool,
    },
    Store {
        variable: usize,
        to: Address,
        from: Register,
        atomic: bool,
    },
    /// Replaces a word with a formula of it and two operands.
    Atomic {
        old: Register,
        variable: usize,
        at: Address,
        update: Box<(WordFn, [Register; 2])>,
    },
    Jump {
        target: usize,
    },
    JumpUnless {
        condition: Register,
        target: usize,
    },
    EnterLoop {
        turns: Register,
        began: Register,
    },
    Repeat {
        turns: Register,
        target: usize,
    },
    /// `calls` has the lines of the calls that lead here, outermost first.
    Barrier {
        orders: Space,
        calls: Vec<u32>,
    },
    End,
}

/// A word: `offset` plus whatever the register `skip` holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub skip: Register,
    pub offset: usize,
}

impl Address {
    pub fn word(self, registers: &[u32]) -> usize {
        self.offset + registers[self.skip] as usize
    }
}

/// The indices in something like `cells[i].corners[j].x`.
#[derive(Clone, Debug)]
pub(super) struct Path {
    pub indices: Vec<Index>,
    /// The text after the last index.
    pub after: String,
}

#[derive(Clone, Debug)]
pub(super) struct Index {
    /// The text since the index before.
    pub before: String,
    pub value: Register,
    pub signed: bool,
    pub length: Register,
    pub stride: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Loop {
    pub code: Range<usize>,
    pub line: u32,
    /// Holds how many turns the thread has finished.
    pub turns: Register,
    /// Holds how many steps the workgroup had taken when the thread came to the loop.
    pub began: Register,
}

/// Memory that threads share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Space {
    Workgroup,
    Storage,
    /// A uniform, or storage without `read_write`.
    ReadOnly,
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub name: String,
    pub space: Space,
    pub layout: TypeLayout,
    pub line: u32,
    /// Holds the length of its array, if the buffer decides that.
    pub length: Register,
}

impl Variable {
    /// A word as the source would name it, such as `tile[3][4]`.
    pub fn address(&self, word: usize) -> Option<String> {
        Some(format!("{}{}", self.name, self.layout.suffix(word)?))
    }
}
