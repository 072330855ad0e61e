//! A WGSL kernel in the checker, from one barrier to the next.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use matchstick::exercises::ladder::Rung;
use matchstick::kernel_check::{Access, Dispatch, Fault, Kernel, Trace, Traced};
use matchstick::tensor_data::TensorData;
use matchstick::tensor_ops::wgsl::{self, Launch, TILE};

use crate::request::Request;
use crate::sheet::{Cell, Sheet};

/// A kernel, and the small input that it is shown on.
enum Job {
    Ladder(Rung, TensorData<f32>),
    Product(Box<Launch>, [TensorData<f32>; 2]),
}

impl Job {
    fn named(name: &str) -> Result<Self> {
        let counting = |shape: &[usize]| {
            let numbers = (1..=shape.iter().product()).map(|i: usize| i as f32);
            TensorData::new(numbers.collect(), shape)
        };
        Ok(match name {
            "reverse" => Self::Ladder(Rung::Reverse, counting(&[8])?),
            "differences" => Self::Ladder(Rung::Differences, counting(&[7])?),
            "transpose" => Self::Ladder(Rung::Transpose, counting(&[3, 5])?),
            "neighbours" => Self::Ladder(Rung::Neighbours, counting(&[8])?),
            "total" => Self::Ladder(Rung::Total, counting(&[13])?),
            "matmul" => {
                let factors = [counting(&[3, 20])?, counting(&[20, 4])?];
                Self::Product(
                    Box::new(wgsl::matmul(factors.each_ref().map(TensorData::layout))),
                    factors,
                )
            }
            _ => bail!("there is no kernel {name:?}"),
        })
    }

    /// Its file, its whole source, and how many lines of that are the file's.
    fn source(&self) -> (String, String, usize) {
        match self {
            Self::Ladder(rung, _) => (rung.path(), rung.source().into(), usize::MAX),
            Self::Product(launch, _) => {
                let program = &launch.program;
                (program.path(), program.source(), program.own_lines())
            }
        }
    }

    fn dispatch<'a>(&self, kernel: &'a Kernel) -> Dispatch<'a> {
        match self {
            Self::Ladder(rung, x) => rung.dispatch(kernel, x),
            Self::Product(launch, [left, right]) => kernel
                .dispatch([launch.groups as u32, 1, 1])
                .input("sizes", &launch.sizes)
                .input("walk", &launch.walk)
                .input("left", left.storage())
                .input("right", right.storage())
                .output("out", launch.results),
        }
    }

    /// How many words of a variable to put on a line.
    fn columns(&self, name: &str) -> usize {
        match (self, name) {
            (Self::Ladder(Rung::Transpose, x), "x") => x.shape()[1],
            (Self::Ladder(Rung::Transpose, x), "out") => x.shape()[0],
            (Self::Product(_, [left, _]), "left") => left.shape()[1],
            (Self::Product(_, [_, right]), "right" | "out") => right.shape()[1],
            _ => TILE,
        }
    }
}

pub fn draw(request: &Request, sheet: &mut Sheet) -> Result<()> {
    let job = Job::named(request.text("kernel"))?;
    let (path, mut source, own_lines) = job.source();
    if request.text("barriers") == "removed" {
        source = source.replace("workgroupBarrier();", "");
    }
    let is_own = !request.borrowed.contains(&path);
    let trace = Kernel::parse(&source).and_then(|kernel| job.dispatch(&kernel).trace());
    let fault = trace
        .as_ref()
        .map_or_else(Some, |trace| trace.fault.as_ref());
    if let Some(fault) = fault {
        // The rest of the message quotes the source, which would give a borrowed kernel away.
        let lines = if is_own { usize::MAX } else { 1 };
        let message = fault.to_string();
        let message: Vec<&str> = message.lines().take(lines).collect();
        sheet.warning(format!("{path}: {}", message.join("\n")));
    }
    if let Ok(trace) = &trace {
        draw_phase(request, sheet, &job, trace)?;
    }
    if is_own {
        let own: Vec<&str> = source.lines().take(own_lines).collect();
        sheet.code(&path, &own.join("\n"), fault.and_then(Fault::line));
    }
    Ok(())
}

/// Draws what one workgroup does between two barriers.
fn draw_phase(request: &Request, sheet: &mut Sheet, job: &Job, trace: &Trace) -> Result<()> {
    let phase_of = |access: &Access| (access.thread / trace.workgroup_threads, access.barriers);
    let is_data = |variable: &&Traced| !["sizes", "walk"].contains(&variable.name.as_str());
    let mut variables: Vec<&Traced> = trace.variables.iter().filter(is_data).collect();
    variables.sort_by_key(|variable| variable.race.is_none());
    let accesses = variables.iter().flat_map(|variable| &variable.accesses);
    let phases: Vec<_> = BTreeSet::from_iter(accesses.map(phase_of))
        .into_iter()
        .collect();
    let wanted = request.number("step", 0..=1000)?;
    let step = sheet.limit("step", wanted, phases.len().saturating_sub(1));
    let Some(&(workgroup, barriers)) = phases.get(step) else {
        return Ok(());
    };
    let when = match barriers {
        0 => "before any barrier".into(),
        _ => format!("after barrier {barriers}"),
    };
    sheet.note(format!(
        "Workgroup {workgroup}, {when}. A cell shows which thread reads (r) or writes (w) it, and * stands for several."
    ));
    for variable in variables {
        let mut touches = vec![[const { BTreeSet::new() }; 2]; variable.words.min(1024)];
        for access in variable
            .accesses
            .iter()
            .filter(|it| phase_of(it) == phases[step])
        {
            if let Some(threads) = touches.get_mut(access.word) {
                threads[usize::from(access.write)].insert(access.thread % trace.workgroup_threads);
            }
        }
        let cells = touches.iter().enumerate();
        let cells = cells.map(|(word, threads)| cell(variable, word, threads));
        let columns = job.columns(&variable.name).min(touches.len());
        sheet.cells(&variable.name, columns, cells.collect());
    }
    Ok(())
}

fn cell(variable: &Traced, word: usize, [readers, writers]: &[BTreeSet<u32>; 2]) -> Cell {
    let (mut marks, mut deeds) = (Vec::new(), Vec::new());
    for (letter, deed, threads) in [('r', "read", readers), ('w', "written", writers)] {
        let numbers: Vec<String> = threads.iter().map(u32::to_string).collect();
        match &numbers[..] {
            [] => continue,
            [only] => marks.push(format!("{letter}{only}")),
            _ => marks.push(format!("{letter}*")),
        }
        deeds.push(format!("{deed} by {}", numbers.join(", ")));
    }
    let look = match () {
        () if variable.race == Some(word) => "race",
        () if !writers.is_empty() => "written",
        () if !readers.is_empty() => "read",
        () => "idle",
    };
    if look == "race" {
        marks.insert(0, "race".into());
    }
    if deeds.is_empty() {
        deeds.push("not touched".into());
    }
    Cell {
        text: marks.join("\n"),
        look,
        detail: format!("Word {word} of {}: {}", variable.name, deeds.join("; ")),
    }
}
