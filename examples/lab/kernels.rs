//! A WGSL kernel in the checker, from one barrier to the next.

use std::collections::BTreeSet;

use anyhow::Result;
use matchstick::kernel_check::{Access, Fault, Kernel, MAX_TRACE, Trace, Traced};

use crate::jobs::Job;
use crate::request::Request;
use crate::sheet::{Cell, Sheet, brief};

const BARRIER: &str = "workgroupBarrier();";
const MOST_WORDS: usize = 1024;

/// A workgroup, and how many barriers it has passed.
type Phase = (u32, u32);

pub fn draw(request: &Request, sheet: &mut Sheet) -> Result<()> {
    let job = Job::named(request.text("kernel"))?;
    let (path, written, own_lines) = job.source();
    let run = |source: &str| match Kernel::parse(source) {
        Ok(kernel) => anyhow::Ok(job.dispatch(&kernel)?.trace()),
        Err(fault) => Ok(Err(fault)),
    };
    if sheet.is_for_facts {
        let trace = run(&written)?.ok().filter(|trace| trace.fault.is_none());
        let variables = trace.iter().flat_map(|trace| &trace.variables);
        for out in variables.filter(|variable| variable.name == "out") {
            let values = out.words.iter().flatten().map(|&bits| f32::from_bits(bits));
            sheet.facts("out", &Vec::from_iter(values));
        }
        // The page reports a fault itself, and quotes the lines.
        return Ok(());
    }
    let source = without_barriers(&written, request.text("barriers"));
    let trace = run(&source)?;
    let fault = (trace.as_ref()).map_or_else(Some, |trace| trace.fault.as_ref());
    let (mut marked, mut when) = (
        BTreeSet::from_iter(fault.and_then(Fault::line)),
        String::new(),
    );
    if let Ok(trace) = &trace {
        let stepper = Stepper::new(request, sheet, trace)?;
        stepper.draw(sheet, &job);
        if let Some(step) = stepper.step_of_race() {
            when = format!(", in step {step}");
        }
        if fault.is_none() || stepper.step_of_race().is_some_and(|it| it != stepper.step) {
            let accesses = stepper.variables.iter().flat_map(|it| stepper.now(it));
            marked = accesses.map(|access| access.line as usize).collect();
        }
    }

    let is_own = !request.borrowed.contains(&path);
    sheet.is_aside = true;
    if let Some(fault) = fault {
        // The rest of the message quotes the source, which would give a borrowed kernel away.
        let lines = if is_own { usize::MAX } else { 1 };
        let message = fault.to_string();
        let message = Vec::from_iter(message.lines().take(lines)).join("\n");
        let name = path.rsplit('/').next().unwrap_or(&path);
        sheet.warning(format!("{name}{when}: {message}"));
    }
    if is_own {
        let own: Vec<&str> = source.lines().take(own_lines).collect();
        sheet.code(&path, &own.join("\n"), &marked);
    }
    Ok(())
}

/// `source` with a comment in place of the barriers that `which` names.
fn without_barriers(source: &str, which: &str) -> String {
    let line_before = |at: usize| source[..at].rsplit('\n').next().unwrap_or_default();
    let places = source.match_indices(BARRIER).map(|(at, _)| at);
    let mut places = places.filter(|&at| !line_before(at).contains("//"));
    let places = match which {
        "first removed" => Vec::from_iter(places.next()),
        "last removed" => Vec::from_iter(places.last()),
        "removed" => places.collect(),
        _ => Vec::new(),
    };
    let mut source = source.to_owned();
    for at in places.into_iter().rev() {
        source.replace_range(at..at + BARRIER.len(), "/* no barrier */");
    }
    source
}

/// A run, seen at one step: what one workgroup does between two barriers.
struct Stepper<'a> {
    /// Those that hold data, with workgroup memory first.
    variables: Vec<&'a Traced>,
    threads: u32,
    phases: Vec<Phase>,
    step: usize,
    /// The thread to follow.
    thread: u32,
}

impl<'a> Stepper<'a> {
    fn new(request: &Request, sheet: &mut Sheet, trace: &'a Trace) -> Result<Self> {
        let is_data = |variable: &&Traced| !["sizes", "walk"].contains(&variable.name.as_str());
        let mut variables = Vec::from_iter(trace.variables.iter().filter(is_data));
        variables.sort_by_key(|variable| !variable.is_shared);
        let threads = trace.workgroup_threads;
        let accesses = variables.iter().flat_map(|variable| &variable.accesses);
        let phases = BTreeSet::from_iter(accesses.map(|it| (it.thread / threads, it.barriers)));
        let (step, thread) = (
            request.number("step", 0..=1000)?,
            request.number("thread", 0..=1000)?,
        );
        Ok(Self {
            variables,
            threads,
            step: sheet.limit("step", step, phases.len().saturating_sub(1)),
            thread: sheet.limit("thread", thread, threads as usize - 1) as u32,
            phases: phases.into_iter().collect(),
        })
    }

    fn step_of(&self, access: &Access) -> usize {
        let phase = (access.thread / self.threads, access.barriers);
        self.phases.partition_point(|&other| other < phase)
    }

    fn now(&self, variable: &'a Traced) -> impl Iterator<Item = &'a Access> {
        (variable.accesses.iter()).filter(|access| self.step_of(access) == self.step)
    }

    /// A run stops in the step in which it finds a race.
    fn step_of_race(&self) -> Option<usize> {
        let has_race = self.variables.iter().any(|it| it.race.is_some());
        self.phases.len().checked_sub(1).filter(|_| has_race)
    }

    fn draw(&self, sheet: &mut Sheet, job: &Job) {
        let Some(&(workgroup, barriers)) = self.phases.get(self.step) else {
            return;
        };
        let when = match barriers {
            0 => "before any barrier".into(),
            _ => format!("after barrier {barriers}"),
        };
        sheet.note(format!(
            "Workgroup {workgroup}, {when}. Blue is read, and orange is written: solid if by thread {}. It should find {}.",
            self.thread, job.aim
        ));
        for variable in &self.variables {
            let mut title = variable.name.clone();
            if variable.words.len() > MOST_WORDS || variable.accesses.len() > MAX_TRACE {
                title += ", which is too large or too busy to show whole";
            }
            let columns = job.columns(&variable.name, variable.words.len().min(MOST_WORDS));
            sheet.cells(&title, columns, self.cells(variable, columns));
        }
    }

    fn cells(&self, variable: &Traced, columns: usize) -> Vec<Cell> {
        let mut words = Vec::from_iter(variable.words.iter().take(MOST_WORDS).map(|&bits| Word {
            bits: bits.filter(|_| !variable.is_shared),
            ..Word::default()
        }));
        // Only a word that is never written began as it ends.
        let accesses = || variable.accesses.iter().filter(|it| it.word < MOST_WORDS);
        for access in accesses().filter(|access| access.write) {
            words[access.word].bits = None;
        }
        for access in accesses() {
            let (word, step) = (&mut words[access.word], self.step_of(access));
            let is_ours = !variable.is_shared || self.phases[step].0 == self.phases[self.step].0;
            if access.write && step <= self.step && is_ours {
                word.bits = Some(access.bits);
            }
            if step == self.step {
                word.threads[usize::from(access.write)].insert(access.thread % self.threads);
            }
        }
        let race = (variable.race).filter(|_| self.step_of_race() == Some(self.step));
        let has_room = words.len() <= 64 && columns <= 16;
        let cell = |(number, word): (usize, &Word)| {
            let mut cell = word.cell(self.thread, has_room);
            cell.detail = format!("Word {number} of {}: {}", variable.name, cell.detail);
            if race == Some(number) {
                cell.text = if has_room { "race" } else { "!" }.into();
                (cell.look, cell.detail) = ("race".into(), cell.detail + "; a race");
            }
            cell
        };
        words.iter().enumerate().map(cell).collect()
    }
}

/// One word of memory, in one step.
#[derive(Default)]
struct Word {
    /// What it holds at the end of the step.
    bits: Option<u32>,
    /// Those that read it, and those that write it.
    threads: [BTreeSet<u32>; 2],
}

impl Word {
    /// If it `has_room`, the threads go under the value, with `*` for several.
    fn cell(&self, followed: u32, has_room: bool) -> Cell {
        let value = self.bits.map(|bits| match f32::from_bits(bits) {
            // A small integer's bits, which no kernel here would compute as a float.
            x if x.is_subnormal() => bits.to_string(),
            x => brief(x.into()),
        });
        let (mut marks, mut deeds, mut look) = (Vec::new(), Vec::new(), "idle".to_owned());
        let kinds = [('r', "read", "blue"), ('w', "written", "orange")];
        for ((letter, deed, colour), threads) in kinds.into_iter().zip(&self.threads) {
            let numbers = Vec::from_iter(threads.iter().map(u32::to_string));
            match &numbers[..] {
                [] => continue,
                [only] => marks.push(format!("{letter}{only}")),
                _ => marks.push(format!("{letter}*")),
            }
            deeds.push(format!("{deed} by {}", numbers.join(", ")));
            if threads.contains(&followed) {
                look = format!("{colour} strong");
            } else if !look.ends_with("strong") {
                look = colour.into();
            }
        }
        if deeds.is_empty() {
            deeds.push("not touched".into());
        }
        deeds.extend(value.as_ref().map(|value| format!("holds {value}")));
        let mut text = value.unwrap_or_default();
        if has_room && !marks.is_empty() {
            text += &format!("\n{}", marks.join(" "));
        }
        let detail = deeds.join("; ");
        Cell { text, look, detail }
    }
}
