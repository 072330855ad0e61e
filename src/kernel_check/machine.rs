//! Runs a program: one workgroup at a time, and in it one thread at a time up to the next barrier.

use super::Fault;
use super::memory::{Access, Memory, Touch};
use super::program::{self, Bytecode, Instruction, Space};
use super::report::{Reporter, coordinates};

/// How many instructions the threads of one workgroup may run between them.
pub(super) const MAX_STEPS: u32 = 50_000_000;

#[derive(Clone)]
pub(super) struct Thread {
    /// Its number in the whole dispatch.
    pub number: u32,
    /// The instruction that it has stopped at, or will start from.
    pub position: usize,
    pub registers: Vec<u32>,
}

/// A fault that is held back, because what comes next may show its cause. A read of an unwritten
/// word is a race if another thread is about to write it, and a race may come of a skipped barrier.
struct Suspicion {
    fault: Fault,
    /// The variable and word, if this is an unwritten read.
    unwritten: Option<(usize, usize)>,
    /// Whether a later workgroup could still change the verdict.
    lasting: bool,
}

struct Machine<'a> {
    program: &'a Bytecode,
    /// Those that the program uses come first, in its order.
    memories: &'a mut [Memory],
    report: Reporter<'a>,
    suspicion: Option<Suspicion>,
    // The rest describes the workgroup that is running.
    first_thread: u32,
    steps: u32,
    workgroup_barriers: u32,
    storage_barriers: u32,
}

/// Runs every workgroup, and returns the most barriers that any passed.
pub(super) fn run(
    program: &Bytecode,
    workgroups: [u32; 3],
    memories: &mut [Memory],
) -> Result<usize, Fault> {
    if workgroups.contains(&0) {
        return Ok(0);
    }
    let mut registers = program.registers.clone();
    registers[program::NUM_WORKGROUPS].copy_from_slice(&workgroups);
    for (variable, memory) in program.variables.iter().zip(&*memories) {
        if let Some((offset, stride)) = variable.layout.open_end() {
            registers[variable.length] = ((memory.words.len() - offset) / stride) as u32;
        }
    }
    let mut machine = Machine {
        program,
        memories,
        report: Reporter {
            program,
            workgroups,
        },
        suspicion: None,
        first_thread: 0,
        steps: 0,
        workgroup_barriers: 0,
        storage_barriers: 0,
    };
    let thread = Thread {
        number: 0,
        position: 0,
        registers: registers.clone(),
    };
    let mut threads = vec![thread; program.workgroup_size.iter().product::<u32>() as usize];
    let mut most_barriers = 0;
    for workgroup in 0..workgroups.iter().product() {
        machine.start(workgroup, &registers, &mut threads);
        machine.finish(&mut threads)?;
        most_barriers = most_barriers.max(machine.barriers() as usize);
    }
    machine
        .suspicion
        .map_or(Ok(most_barriers), |held| Err(held.fault))
}

impl Machine<'_> {
    fn start(&mut self, workgroup: u32, registers: &[u32], threads: &mut [Thread]) {
        self.first_thread = workgroup * threads.len() as u32;
        (self.steps, self.workgroup_barriers, self.storage_barriers) = (0, 0, 0);
        for memory in &mut *self.memories {
            if memory.space == Space::Workgroup {
                memory.clear();
            }
        }
        let size = self.program.workgroup_size;
        let group = coordinates(workgroup, self.report.workgroups);
        for (index, thread) in (0..).zip(threads) {
            let local = coordinates(index, size);
            let global = [0, 1, 2].map(|axis| group[axis] * size[axis] + local[axis]);
            (thread.number, thread.position) = (self.first_thread + index, 0);
            thread.registers.copy_from_slice(registers);
            thread.registers[program::LOCAL_INDEX].fill(index);
            thread.registers[program::LOCAL_ID].copy_from_slice(&local);
            thread.registers[program::GLOBAL_ID].copy_from_slice(&global);
            thread.registers[program::WORKGROUP_ID].copy_from_slice(&group);
        }
    }

    fn finish(&mut self, threads: &mut [Thread]) -> Result<(), Fault> {
        loop {
            for thread in &mut *threads {
                if let Err(fault) = self.advance(thread) {
                    return Err(self.suspicion.take().map_or(fault, |earlier| earlier.fault));
                }
            }
            self.check_together(threads)?;
            if let Some(held) = self.suspicion.take_if(|held| !held.lasting) {
                return Err(held.fault);
            }
            match self.program.code[threads[0].position] {
                Instruction::Barrier {
                    orders: Space::Workgroup,
                    ..
                } => self.workgroup_barriers += 1,
                Instruction::Barrier { .. } => self.storage_barriers += 1,
                _ => return Ok(()),
            }
            for thread in &mut *threads {
                thread.position += 1;
            }
        }
    }

    fn barriers(&self) -> u32 {
        self.workgroup_barriers + self.storage_barriers
    }

    /// Every thread must have stopped at one instruction, on the same turn of each loop around it.
    fn check_together(&self, threads: &[Thread]) -> Result<(), Fault> {
        let first = &threads[0];
        if let Some(other) = threads.iter().find(|it| it.position != first.position) {
            return Err(self.report.different_barriers(first, other));
        }
        for around in self.program.loops_around(first.position) {
            let turns = |thread: &Thread| thread.registers[around.turns];
            if let Some(other) = threads.iter().find(|it| turns(it) != turns(first)) {
                return Err(self.report.different_turns(first, other, around));
            }
        }
        Ok(())
    }

    /// Runs a thread until it comes to a barrier or to the end.
    fn advance(&mut self, thread: &mut Thread) -> Result<(), Fault> {
        let (program, number) = (self.program, thread.number);
        let (registers, mut next, mut steps) =
            (&mut thread.registers[..], thread.position, self.steps);
        loop {
            let position = next;
            (next, steps) = (next + 1, steps + 1);
            match program.code[position] {
                Instruction::Compute {
                    to,
                    formula,
                    from: [a, b, c],
                } => {
                    registers[to] = formula(registers[a], registers[b], registers[c]);
                }
                Instruction::Copy { to, from } => registers[to] = registers[from],
                Instruction::Locate { to, ref path } => {
                    let mut skip = 0;
                    for index in &path.indices {
                        // A negative index looks like a huge one.
                        if registers[index.value] >= registers[index.length] {
                            return Err(self
                                .report
                                .out_of_bounds(number, position, path, registers));
                        }
                        skip += registers[index.value] * index.stride;
                    }
                    registers[to] = skip;
                }
                Instruction::Gather { to, from } => registers[to] = registers[from.word(registers)],
                Instruction::Scatter { to, from } => {
                    registers[to.word(registers)] = registers[from]
                }
                Instruction::Load {
                    to,
                    variable,
                    from,
                    atomic,
                } => {
                    let access = self.access(number, position, from.word(registers), None);
                    registers[to] = *self.touch(variable, access, atomic);
                }
                Instruction::Store {
                    variable,
                    to,
                    from,
                    atomic,
                } => {
                    let bits = registers[from];
                    let access = self.access(number, position, to.word(registers), Some(bits));
                    *self.touch(variable, access, atomic) = bits;
                }
                Instruction::Atomic {
                    old,
                    variable,
                    at,
                    ref update,
                } => {
                    let (formula, [a, b]) = **update;
                    let read = self.access(number, position, at.word(registers), None);
                    registers[old] = *self.touch(variable, read, true);
                    let new = formula(registers[old], registers[a], registers[b]);
                    let write = self.access(number, position, read.word, Some(new));
                    *self.touch(variable, write, true) = new;
                }
                Instruction::Jump { target } => next = target,
                Instruction::JumpUnless { condition, target } => {
                    if registers[condition] == 0 {
                        next = target;
                    }
                }
                Instruction::EnterLoop { turns, began } => {
                    (registers[turns], registers[began]) = (0, steps)
                }
                Instruction::Repeat { turns, target } => {
                    registers[turns] += 1;
                    if steps > MAX_STEPS {
                        return Err(self.report.endless_loop(number, position, registers));
                    }
                    next = target;
                }
                Instruction::Barrier { .. } | Instruction::End => {
                    (thread.position, self.steps) = (position, steps);
                    return Ok(());
                }
            }
        }
    }

    /// What the instruction at `position` does. It is a read if nothing is `written`.
    fn access(&self, thread: u32, position: usize, word: usize, written: Option<u32>) -> Access {
        Access {
            thread,
            barriers: self.barriers(),
            word,
            write: written.is_some(),
            bits: written.unwrap_or(0),
            line: self.program.lines[position],
        }
    }

    /// Records and checks an access, and returns its word.
    ///
    /// WGSL lets only atomic functions reach an atomic, so those need no history.
    fn touch(&mut self, variable: usize, access: Access, atomic: bool) -> &mut u32 {
        let Access {
            thread,
            word,
            write,
            line,
            ..
        } = access;
        let memory = &mut self.memories[variable];
        memory.count(access);
        let epoch = match memory.space {
            Space::ReadOnly => return &mut self.memories[variable].words[word],
            Space::Workgroup => self.workgroup_barriers,
            Space::Storage => self.storage_barriers,
        };
        let now = Touch {
            thread,
            epoch,
            line,
            write,
        };
        memory.written[word] |= write;
        if !atomic && let Some(rival) = memory.histories[word].add(now, self.first_thread) {
            self.suspect_race(variable, word, now, rival);
        } else if !memory.written[word] && self.suspicion.is_none() {
            self.suspicion = Some(Suspicion {
                fault: self.report.unwritten_read(variable, word, now),
                unwritten: Some((variable, word)),
                lasting: memory.space == Space::Storage,
            });
        }
        &mut self.memories[variable].words[word]
    }

    fn suspect_race(&mut self, variable: usize, word: usize, now: Touch, rival: Touch) {
        let explains = |held: &Suspicion| held.unwritten == Some((variable, word));
        if self.suspicion.as_ref().is_none_or(explains) {
            self.suspicion = Some(Suspicion {
                fault: self.report.race(variable, word, now, rival),
                unwritten: None,
                lasting: false,
            });
        }
    }
}
