//! The messages for faults that are found while a kernel runs.

use super::machine::{MAX_STEPS, Thread};
use super::memory::Touch;
use super::program::{Bytecode, Instruction, Loop, Path, Space};
use super::{Fault, FaultKind};

const BARRIER_RULE: &str = "Every thread of a workgroup must reach the same barrier together. \
    Move it out of any `if` or loop that depends on the thread, and do not return before it.";

/// The `number`-th point of a grid, in which x changes fastest.
pub(super) fn coordinates(number: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [
        number % width,
        number / width % height,
        number / width / height,
    ]
}

pub(super) struct Reporter<'a> {
    pub program: &'a Bytecode,
    pub workgroups: [u32; 3],
}

impl Reporter<'_> {
    #[cold]
    pub fn race(&self, variable: usize, word: usize, now: Touch, rival: Touch) -> Fault {
        let advice = if self.workgroup(now.thread) != self.workgroup(rival.thread) {
            "No barrier can order different workgroups. Give each word to one of them."
        } else if now.write && rival.write && now.line == rival.line {
            "Give each thread a word of its own, or let only one thread write this one."
        } else if self.program.variables[variable].space == Space::Workgroup {
            "Either could come first. If both need this word, put a workgroupBarrier() between them."
        } else {
            "Either could come first. If both need this word, put a storageBarrier() between them: \
             workgroupBarrier() does not order storage."
        };
        let message = format!("two threads race on `{}`", self.address(variable, word));
        let mut fault = Fault::new(FaultKind::Race, message);
        fault.race = Some((variable, word));
        for touch in [now, rival] {
            let deed = if touch.write { "writes it" } else { "reads it" };
            fault = self.blame(fault, touch.thread, deed, touch.line);
        }
        fault.note(advice)
    }

    #[cold]
    pub fn unwritten_read(&self, variable: usize, word: usize, read: Touch) -> Fault {
        let address = self.address(variable, word);
        let message = format!("`{address}` is read before anything has written it");
        let fault = Fault::new(FaultKind::UnwrittenRead, message);
        let advice = match self.program.variables[variable].space {
            Space::Workgroup => "Write each word that will be read, even if only with a zero.",
            _ => "An output starts with no values. Build the result in a `var`, and then store it.",
        };
        self.blame(fault, read.thread, "reads it", read.line)
            .note(advice)
    }

    #[cold]
    pub fn out_of_bounds(
        &self,
        thread: u32,
        position: usize,
        path: &Path,
        registers: &[u32],
    ) -> Fault {
        let (mut address, mut reason) = (String::new(), None);
        for index in &path.indices {
            let (value, length) = (registers[index.value], registers[index.length]);
            address += &index.before;
            if value >= length && reason.is_none() {
                reason = Some(format!("`{address}` has length {length}"));
            }
            address += &match index.signed {
                true => format!("[{}]", value as i32),
                false => format!("[{value}]"),
            };
        }
        let reason = reason.unwrap_or_default();
        let message = format!("`{address}{}` is out of bounds: {reason}", path.after);
        let fault = Fault::new(FaultKind::OutOfBounds, message);
        self.blame(fault, thread, "uses it", self.program.lines[position])
            .note("Check the index, or guard it with an `if`. `select` is no guard: it evaluates both sides.")
    }

    pub fn different_barriers(&self, first: &Thread, other: &Thread) -> Fault {
        let message = "the threads of a workgroup do not all reach the same barrier";
        let mut fault = Fault::new(FaultKind::DivergentBarrier, message);
        for thread in [first, other] {
            fault = self.whereabouts(fault, thread, "waits here");
        }
        fault.note(BARRIER_RULE)
    }

    pub fn different_turns(&self, first: &Thread, other: &Thread, around: &Loop) -> Fault {
        let message = "the threads of a workgroup reach a barrier on different turns of a loop";
        let mut fault = Fault::new(FaultKind::DivergentBarrier, message);
        for thread in [first, other] {
            let deed = format!("waits here on turn {}", thread.registers[around.turns] + 1);
            fault = self.whereabouts(fault, thread, &deed);
        }
        let fault = fault.note("  the loop is:");
        fault
            .quote(&self.program.source, around.line)
            .note(BARRIER_RULE)
    }

    #[cold]
    pub fn endless_loop(&self, thread: u32, position: usize, registers: &[u32]) -> Fault {
        // The steps may run out in a short loop inside the endless one, which began long ago.
        let around: Vec<_> = self.program.loops_around(position).collect();
        let old = around.iter().find(|it| registers[it.began] < MAX_STEPS / 2);
        let culprit = old.or(around.last()).expect("only a loop repeats");
        let message = format!("a loop has not ended after its workgroup took {MAX_STEPS} steps");
        let deed = format!("has been round it {} times", registers[culprit.turns]);
        self.blame(Fault::new(FaultKind::EndlessLoop, message), thread, &deed, culprit.line)
            .note("Check that each turn moves towards the exit. A u32 is never below zero: it wraps round.")
    }

    /// Adds the barrier at which a thread has stopped, and the calls that led there.
    fn whereabouts(&self, fault: Fault, thread: &Thread, deed: &str) -> Fault {
        let Instruction::Barrier { calls, .. } = &self.program.code[thread.position] else {
            return fault.note(format!("  {} has returned", self.name(thread.number)));
        };
        let mut fault = self.blame(
            fault,
            thread.number,
            deed,
            self.program.lines[thread.position],
        );
        for &call in calls.iter().rev() {
            fault = fault
                .note("    called from:")
                .quote(&self.program.source, call);
        }
        fault
    }

    fn blame(&self, fault: Fault, thread: u32, deed: &str, line: u32) -> Fault {
        let fault = fault.note(format!("  {} {deed}:", self.name(thread)));
        fault.quote(&self.program.source, line)
    }

    fn address(&self, variable: usize, word: usize) -> String {
        let address = self.program.variables[variable].address(word);
        address.expect("no thread touches padding")
    }

    fn workgroup(&self, thread: u32) -> u32 {
        thread / self.program.workgroup_size.iter().product::<u32>()
    }

    fn name(&self, thread: u32) -> String {
        let size = self.program.workgroup_size;
        let [x, y, z] = coordinates(thread % size.iter().product::<u32>(), size);
        let [i, j, k] = coordinates(self.workgroup(thread), self.workgroups);
        format!("thread ({x}, {y}, {z}) of workgroup ({i}, {j}, {k})")
    }
}
