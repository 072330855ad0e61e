//! `matchstick watch`. It runs the other commands as processes, so no error of theirs can end it.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::course::Course;
use crate::course::select::check_arguments;
use crate::course::task::{Task, TaskId};
use crate::style::{bad, say, strong};
use crate::system::files::cannot;
use crate::system::keys::{Input, Keys};
use crate::system::process::Group;
use crate::system::saves::{SETTLING, Saves};
use crate::workspace::Workspace;

const POLLING: Duration = Duration::from_millis(20);

enum Event {
    Saved(Vec<PathBuf>),
    Input(Input),
}

struct Session<'a> {
    course: &'a Course,
    root: &'a Path,
    tool: PathBuf,
    borrowed: BTreeSet<TaskId>,
    /// `None` once every task is done.
    task: Option<&'a Task>,
    /// The task was asked for by name, so a save to another's file does not leave it.
    is_pinned: bool,
    saves: Saves,
    events: Receiver<Event>,
    /// What has come in and is not yet dealt with.
    saved: BTreeSet<PathBuf>,
    keys: VecDeque<char>,
    stopped: bool,
}

pub fn watch(workspace: &Workspace, name: Option<&str>, borrow: &[String]) -> Result<()> {
    let (course, root) = (workspace.course, &workspace.root);
    let borrowed = course.select_all(borrow)?;
    let (sender, events) = mpsc::channel();
    let saved = sender.clone();
    let saves = Saves::watch(root, move |paths| drop(saved.send(Event::Saved(paths))))?;
    let mut session = Session {
        course,
        root,
        tool: std::env::current_exe().context("cannot find the tool's own program")?,
        borrowed,
        task: name.map(|name| course.task(name)).transpose()?,
        is_pinned: name.is_some(),
        saves,
        events,
        saved: BTreeSet::new(),
        keys: VecDeque::new(),
        stopped: false,
    };
    if name.is_none() {
        session.task = session.following(workspace, None)?;
    }
    let _keys = Keys::listen(move |input| drop(sender.send(Event::Input(input))))?;
    session.run();
    Ok(())
}

impl<'a> Session<'a> {
    fn run(&mut self) {
        let mut outcome = self.task.map_or(Ok(()), |_| self.check());
        while !self.stopped {
            if let Err(error) = outcome {
                anstream::eprintln!("{} {error:#}", bad("error:"));
            }
            let state = match self.task {
                Some(task) => format!("Watching task {task}."),
                None => "Watching: every task is done.".into(),
            };
            say!(
                "\n{} Save to check. h: hint, l: list, r: check again, q: quit",
                strong(state)
            );
            while !self.stopped && self.saved.is_empty() && self.keys.is_empty() {
                self.receive(Duration::MAX);
            }
            say!();
            outcome = self.respond();
        }
    }

    fn respond(&mut self) -> Result<()> {
        let id = Vec::from_iter(self.task.map(|task| task.id.to_string()));
        match self.keys.pop_front() {
            _ if self.stopped => {}
            Some('q') => self.stopped = true,
            Some('h') => drop(self.command("hint", &id)?),
            Some('l') => drop(self.command("status", &[])?),
            _ => {
                while self.receive(SETTLING) && !self.stopped {}
                self.follow_saves();
                self.saves.renew()?;
                self.check()?;
            }
        }
        Ok(())
    }

    /// Notes one event, and says whether any came in time.
    fn receive(&mut self, patience: Duration) -> bool {
        match self.events.recv_timeout(patience) {
            Ok(Event::Saved(paths)) => self.saved.extend(paths),
            Ok(Event::Input(Input::Stop)) => self.stopped = true,
            Ok(Event::Input(Input::Key(key))) => {
                self.keys.extend("hlrq".contains(key).then_some(key))
            }
            Err(_) => return false,
        }
        true
    }

    /// Moves to the task whose file was saved.
    fn follow_saves(&mut self) {
        let saved = std::mem::take(&mut self.saved);
        let is_saved = |task: &&Task| {
            !self.borrowed.contains(&task.id)
                && task
                    .files()
                    .any(|file| saved.contains(&self.root.join(file)))
        };
        if !self.is_pinned {
            let mut tasks = self.task.into_iter().chain(&self.course.tasks);
            self.task = tasks.find(is_saved).or(self.task);
        }
    }

    /// Checks the task, and then those after it for as long as they are begun and pass.
    fn check(&mut self) -> Result<()> {
        let mut passed = Vec::new();
        loop {
            let id = self.task.map(|task| task.id);
            let args = check_arguments(id, &self.borrowed);
            passed.push(id);

            if !self.command("check", &args)? {
                return Ok(());
            }
            let workspace = Workspace::open(self.course, self.root)?;
            (self.task, self.is_pinned) = (self.following(&workspace, id)?, false);
            let is_due =
                |task| workspace.work(task).is_started() && !passed.contains(&Some(task.id));
            if !self.task.is_some_and(is_due) {
                return Ok(());
            }
            say!();
        }
    }

    /// The first task still to do after `last`, or else the one that the student is on.
    fn following(
        &self,
        workspace: &Workspace<'a>,
        last: Option<TaskId>,
    ) -> Result<Option<&'a Task>> {
        let mut left = workspace.standings()?;
        left.retain(|(task, standing)| {
            !standing.is_done() && !task.unassigned && !self.borrowed.contains(&task.id)
        });
        let from = last.or(workspace.next_task()?.map(|task| task.id));
        let later = left
            .iter()
            .find(|(task, _)| Some(task.id) >= from && Some(task.id) != last);
        Ok(later.or(left.first()).map(|(task, _)| *task))
    }

    /// Runs one of the tool's commands, and says whether it succeeded.
    fn command(&mut self, verb: &str, args: &[String]) -> Result<bool> {
        let mut command = Command::new(&self.tool);
        command.arg(verb).args(args);
        let group = Group::spawn(command.current_dir(self.root).stdin(Stdio::null()));
        let mut group = group.with_context(|| cannot("run", &self.tool))?;
        while !self.stopped {
            if let Some(status) = group.leader.try_wait()? {
                return Ok(status.success());
            }
            self.receive(POLLING);
        }
        Ok(false)
    }
}
