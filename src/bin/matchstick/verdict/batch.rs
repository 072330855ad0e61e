//! One optimised build for many students, which is a shortcut to the verdicts of a [`Judge`].
//!
//! Optimised tests run several times as fast, but optimising takes too long to do for each student.
//! So each body goes into its hole as one more version, with its helpers inside its own block.
//! Whatever might fare otherwise there is left to the judge.
//!
//! [`Judge`]: super::judge::Judge

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::additions::{Added, Additions};
use super::entry::{Entry, Sources};
use super::package::{Origin, Package};
use super::trial::Trial;
use crate::build::runner::Runner;
use crate::build::scratch::{Build, Scratch};
use crate::build::switch::{Brings, Other};
use crate::build::{enclosure, stages};
use crate::course::task::TaskId;
use crate::course::{Course, Hole};
use crate::source::ParsedFile;
use crate::source::names::Names;
use crate::source::pieces::Kind;
use crate::source::words;
use crate::system::files::Tree;
use crate::system::process::Limits;

/// The most students that share a build, which bounds the compiler's memory.
pub const MOST: usize = 100;

/// The crates in which the tests spend their time.
const OPTIMISED: [&str; 5] = ["matchstick", "ndarray", "proptest", "rand", "libm"];

const SETTINGS: [&str; 4] = [
    "matchstick.codegen-units=16",
    "matchstick.incremental=false",
    // The standard library's checks of its own unsafe code take a tenth of the time.
    "matchstick.debug-assertions=false",
    "matchstick.overflow-checks=true",
];

/// One student's code for one task, in a form that can share a build.
pub struct Share<'a> {
    /// Which version of each hole it is.
    pub student: usize,
    pub holes: Vec<Hole<'a>>,
    /// For each hole, the student's file, and a block with the body and its helpers.
    bodies: Vec<(Arc<ParsedFile>, String)>,
}

impl<'a> Share<'a> {
    /// `None` if one task's `holes` break a rule, or need what a block cannot hold.
    pub fn new(
        course: &Course,
        student: usize,
        holes: Vec<Hole<'a>>,
        files: &Tree<Vec<u8>>,
        additions: &Additions,
    ) -> Option<Self> {
        let mut sources = Sources::new();
        let together = Entry::new(&holes, files, additions, &mut sources).ok()?;
        if together.objection(course, additions).is_some() {
            return None;
        }
        let (mut bodies, mut placed) = (Vec::new(), BTreeSet::new());
        for &hole in &holes {
            let entry = Entry::new(&[hole], files, additions, &mut sources).ok()?;
            let source = sources[hole.file].clone();
            let [own, given] = [&*source, course.reference(hole.file)]
                .map(|source| source.function(hole.name).ok());
            let (own, given) = own.zip(given)?;
            // The switch would make it `mut` for everyone.
            if own.has_parameter("mut self") && !given.has_parameter("mut self") {
                return None;
            }
            let parameters = [&own.parameters[..], &given.parameters].concat().join(",");
            let mut helpers = Vec::new();
            for &index in entry.needs.keys() {
                let added = &additions.all[index];
                // In a block, an item hides a parameter. In a module, it is the other way round.
                let hides = words::split(&parameters).contains(&&*added.piece.name);
                let is_copy = !placed.insert(index);
                if hides || !fits_in_block(course, hole, added, is_copy) {
                    return None;
                }
                helpers.push(&*added.piece.text);
            }
            let block = enclosure::enclose(&source, hole, given, &helpers).ok()?;
            bodies.push((source, block));
        }
        Some(Self {
            student,
            holes,
            bodies,
        })
    }
}

impl AsRef<Self> for Share<'_> {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// Whether `added` means the same inside the body of `hole`, even as a copy of one in another body.
fn fits_in_block(course: &Course, hole: Hole, added: &Added, is_copy: bool) -> bool {
    let Added { piece, file, .. } = added;
    // The judge refuses an item that comes between the given code and what it meant.
    let intrudes = || {
        let given = course.given(file).parse().unwrap_or_default();
        Names::of(given).used.contains(&piece.name)
    };
    file == hole.file
        && match piece.kind {
            Kind::Module(_) | Kind::TraitMember(_) => false,
            // In a block, it would hide the file's own items. A build's file has none.
            Kind::Glob => hole.task.is_build(),
            Kind::Import(_) | Kind::Member(_) | Kind::Impl { .. } => true,
            Kind::Plain | Kind::Macro if !piece.names.words.contains("static") => !intrudes(),
            _ => !is_copy && !intrudes(),
        }
}

/// The `tested` tasks, in the groups that are built apart.
///
/// A hole that takes a closure is compiled in every version for each closure that it is given.
/// Beside the tasks that call it, the time would grow as the square of the class.
pub fn groups(course: &Course, tested: &BTreeSet<TaskId>) -> [BTreeSet<TaskId>; 2] {
    let takes_a_closure = |hole: &Hole| {
        let function = course.reference(hole.file).function(hole.name);
        function.is_ok_and(|function| function.types.contains("impl Fn"))
    };
    let holes = course
        .holes()
        .into_iter()
        .filter(|it| tested.contains(&it.task.id));
    let generic = BTreeSet::from_iter(holes.filter(takes_a_closure).map(|it| it.task.id));
    [tested - &generic, generic]
}

/// Builds the tests of the `tested` tasks with `shares`, and takes out those that do not compile.
pub fn build_tests<'a>(
    course: &'a Course,
    scratch: &Scratch,
    limits: Limits,
    tested: &BTreeSet<TaskId>,
    shares: &mut Vec<impl AsRef<Share<'a>>>,
) -> Result<Option<Trial<'a>>> {
    let tasks = course.tasks.iter().filter(|task| tested.contains(&task.id));
    let features = stages::stages(course, tasks)?;
    let compile = || stages::build_stages(&features, |args| optimised(scratch, args, limits));
    let Some((package, program)) = build(course, scratch, tested, shares, compile)? else {
        return Ok(None);
    };
    Ok(Some(Trial {
        course,
        package,
        runner: Runner::new(&program)?,
        holes: Vec::new(),
    }))
}

/// As [`build_tests`], for the program that `target` names.
pub fn build_program<'a>(
    course: &'a Course,
    scratch: &Scratch,
    limits: Limits,
    task: TaskId,
    target: &[&str],
    shares: &mut Vec<impl AsRef<Share<'a>>>,
) -> Result<Option<PathBuf>> {
    let compile = || optimised(scratch, &[&["--profile=test"], target].concat(), limits);
    let built = build(course, scratch, &[task].into(), shares, compile)?;
    Ok(built.map(|(_, program)| program))
}

fn optimised(scratch: &Scratch, args: &[&str], limits: Limits) -> Result<Build> {
    let levels = OPTIMISED.map(|name| format!("{name}.opt-level=2"));
    let settings = levels.iter().map(String::as_str).chain(SETTINGS);
    let profile = Vec::from_iter(settings.map(|it| format!("--config=profile.test.package.{it}")));
    let profile = Vec::from_iter(profile.iter().map(String::as_str));
    scratch.build_within(&[args, &profile].concat(), limits)
}

fn build<'a>(
    course: &'a Course,
    scratch: &Scratch,
    tested: &BTreeSet<TaskId>,
    shares: &mut Vec<impl AsRef<Share<'a>>>,
    compile: impl Fn() -> Result<Build>,
) -> Result<Option<(Package<'a>, PathBuf)>> {
    while !shares.is_empty() {
        let mut bodies = Vec::new();
        for share in shares.iter().map(AsRef::as_ref) {
            let own = share.holes.iter().zip(&share.bodies);
            bodies.extend(own.map(|(&hole, (source, block))| Other {
                hole,
                index: share.student,
                source,
                brings: Brings::Enclosure(block),
            }));
        }
        let (package, mut files) = Package::new(course, tested, &bodies, &BTreeSet::new(), &[])?;
        files.values_mut().for_each(keep_debug_assertions);
        let root = files
            .get_mut("src/lib.rs")
            .context("src/lib.rs is missing")?;
        root.extend(enclosure::module().bytes());
        scratch.fill(&files)?;
        let build = compile()?;
        if build.errors.is_empty() {
            return Ok(Some((
                package,
                build.program.context("cargo built no program")?,
            )));
        }
        let culprits = build.errors.iter().filter_map(|it| package.culprit(it));
        let (culprits, count) = (Vec::from_iter(culprits), shares.len());
        shares.retain(|share| {
            let share = share.as_ref();
            let mut origins = (share.holes.iter()).map(|it| Origin::Body(it.number, share.student));
            !origins.any(|origin| culprits.contains(&origin))
        });
        if shares.len() == count {
            shares.clear();
        }
    }
    Ok(None)
}

/// Makes plain assertions of those that [`SETTINGS`] would turn off.
fn keep_debug_assertions(file: &mut Vec<u8>) {
    if let Some(text) = str::from_utf8(file)
        .ok()
        .filter(|it| it.contains("debug_assert"))
    {
        let macros = ["assert!", "assert_eq!", "assert_ne!"].iter();
        let plain = |text: String, name: &&str| text.replace(&format!("debug_{name}"), name);
        *file = macros.fold(text.into(), plain).into();
    }
}
