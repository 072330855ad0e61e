//! The pages that run code, and the tasks that each one shows.

use std::collections::BTreeSet;

use crate::course::Course;
use crate::course::task::{Task, TaskId};

/// The port that is tried first, so that the book can link to a page.
pub const USUAL_PORT: u16 = 7117;

pub struct Page {
    pub title: &'static str,
    /// The tasks whose chapters link to it.
    shows: &'static [&'static str],
    /// Other tasks that it calls, apart from those that these require.
    calls: &'static [&'static str],
}

const fn page(title: &'static str, shows: &'static [&str], calls: &'static [&str]) -> Page {
    Page {
        title,
        shows,
        calls,
    }
}

pub const PAGES: &[Page] = &[
    page("Functions", &["0.1", "1.1"], &["1.4"]),
    page("Graph", &["1.2", "1.3", "1.4"], &[]),
    page("Strides", &["2.1", "2.2"], &[]),
    page("Tensors", &["2.3", "2.4"], &[]),
    page("Playground", &["0.5", "1.5", "2.5"], &[]),
    page("Kernels", &["3.3", "3.4", "4.8"], &[]),
    page("Roofline", &["3.1", "3.2", "3.6", "3.8"], &["2.3"]),
    page("Networks", &["0.4", "3.5", "4.2", "4.3", "4.5"], &["4.6"]),
    page("Transformer", &["5.3", "5.4", "5.5"], &["4.6", "5.1"]),
    page("Blocks", &["6.4", "7.1", "7.2", "7.3"], &[]),
    page("Merges", &["8.1"], &[]),
    page("Flash", &["8.4"], &[]),
];

impl Page {
    /// What stands for it in an address.
    pub fn name(&self) -> String {
        self.title.to_lowercase()
    }

    pub fn shows(&self, task: &Task) -> bool {
        self.shows.contains(&task.id.to_string().as_str())
    }

    /// Every task of the course whose code it may run.
    pub fn tasks(&self, course: &Course) -> BTreeSet<TaskId> {
        let names = self.shows.iter().chain(self.calls);
        let tasks = names.filter_map(|name| course.task(name).ok());
        let with_earlier = |task: &Task| course.prerequisites(task).into_iter().chain([task.id]);
        tasks.flat_map(with_earlier).collect()
    }
}
