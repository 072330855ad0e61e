//! Shared memory that remembers who touched each word.

use super::layout::TypeLayout;
use super::program::Space;

/// How many accesses to one variable are kept for drawing.
pub const MAX_TRACE: usize = 1 << 14;

/// One thread's read or write of one word.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// Threads are numbered through the whole dispatch, a workgroup at a time.
    pub thread: u32,
    /// How many barriers, of either kind, the thread had passed.
    pub barriers: u32,
    /// Its position in the variable.
    pub word: usize,
    /// Whether it was written, or only read.
    pub write: bool,
    /// The bits that were written, if any were.
    pub bits: u32,
    /// The line of the source, counting from 1.
    pub line: u32,
}

/// What deciding on a race needs to know of an access.
#[derive(Clone, Copy, Debug)]
pub(super) struct Touch {
    pub thread: u32,
    /// How many barriers the thread had passed, of the kind that orders this memory.
    pub epoch: u32,
    pub line: u32,
    pub write: bool,
}

/// Enough of a word's past to find any race on it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct History {
    /// Only the last, since an earlier write is ordered before it or has already raced with it.
    write: Option<Touch>,
    /// Two different readers, so that whichever thread writes next, one of them is another.
    reads: [Option<Touch>; 2],
}

impl History {
    /// Adds a touch, and returns an earlier one that it races with.
    ///
    /// Workgroups run in order, so threads before `first_thread` belong to other workgroups.
    pub fn add(&mut self, now: Touch, first_thread: u32) -> Option<Touch> {
        let behind_barrier = |then: &Touch| then.thread >= first_thread && then.epoch < now.epoch;
        let races = |then: &Touch| then.thread != now.thread && !behind_barrier(then);
        let rival = self.write.filter(races);
        if now.write {
            self.write = Some(now);
            return rival
                .or(self.reads[0].filter(races))
                .or(self.reads[1].filter(races));
        }
        match &self.reads[0] {
            Some(first) if races(first) => self.reads[1] = Some(now),
            Some(first) if !behind_barrier(first) => {}
            _ => self.reads = [Some(now), None],
        }
        rival
    }
}

/// A buffer or a workgroup variable.
#[derive(Clone, Debug)]
pub(super) struct Memory {
    pub name: String,
    pub space: Space,
    /// `None` for a buffer that the kernel does not use.
    pub layout: Option<TypeLayout>,
    pub words: Vec<u32>,
    pub written: Vec<bool>,
    /// Empty if the memory is read-only, as it then cannot have a race.
    pub histories: Vec<History>,
    /// How many words each thread has read, and how many it has written.
    pub counts: Vec<[u32; 2]>,
    /// The first accesses: one more than `MAX_TRACE` if some were left out.
    pub trace: Vec<Access>,
}

impl Memory {
    pub fn new(name: &str, space: Space, words: Vec<u32>, written: bool, threads: usize) -> Memory {
        let watched = if space == Space::ReadOnly {
            0
        } else {
            words.len()
        };
        Memory {
            name: name.to_owned(),
            space,
            layout: None,
            written: vec![written; words.len()],
            histories: vec![History::default(); watched],
            counts: vec![[0; 2]; threads],
            trace: Vec::new(),
            words,
        }
    }

    /// Makes workgroup memory ready for the next workgroup.
    pub fn clear(&mut self) {
        self.words.fill(0);
        self.written.fill(false);
        self.histories.fill(History::default());
    }

    pub fn count(&mut self, access: Access) {
        self.counts[access.thread as usize][usize::from(access.write)] += 1;
        if self.trace.len() <= MAX_TRACE {
            self.trace.push(access);
        }
    }
}
