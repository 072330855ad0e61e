//! Guessing what a mistyped name meant.

use crate::course::task::Task;

/// The share of a word's letters that must be right for it to be offered.
const LIKE_ENOUGH: f64 = 0.7;
const MOST_OFFERED: usize = 3;

/// A question to end an error with, such as `. Did you mean points?`. It is empty if none of `names`
/// is like `typed`.
pub fn name<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    question(closest(
        names.into_iter().map(|name| (name, likeness(typed, name))),
    ))
}

/// The same for a task, going by its number, its title or one of its functions.
pub fn task(typed: &str, tasks: &[Task]) -> String {
    let mut found = closest(tasks.iter().map(|task| {
        let functions = task.functions().flat_map(|name| name.split(['.', ':']));
        let words = task.title.split([' ', ',']).chain(functions);
        let names = words.chain(task.functions()).chain([task.title.as_str()]);
        let best = names.map(|name| likeness(typed, name)).fold(0.0, f64::max);
        (task, best)
    }));
    if found.is_empty() {
        found.extend(by_number(typed, tasks));
    }
    question(
        found
            .iter()
            .map(|task| format!("{} ({})", task.id, task.title)),
    )
}

/// The task of the module that the first digit names, whose number is nearest to the other digits.
fn by_number<'a>(typed: &str, tasks: &'a [Task]) -> Option<&'a Task> {
    let mut runs = typed
        .split(|c: char| !c.is_ascii_digit())
        .filter(|run| !run.is_empty());
    let first = runs.next()?;
    let (module, number) = runs.next().map_or(first.split_at(1), |next| (first, next));
    let (module, number): (u32, u32) = (module.parse().ok()?, number.parse().unwrap_or(0));
    let in_module = tasks.iter().filter(|task| task.id.module == module);
    in_module.min_by_key(|task| task.id.number.abs_diff(number))
}

fn likeness(typed: &str, name: &str) -> f64 {
    if typed.is_empty() {
        return 0.0;
    }
    strsim::normalized_damerau_levenshtein(&typed.to_lowercase(), &name.to_lowercase())
}

/// Those that tie for the best score, if it is good enough.
fn closest<T>(scored: impl Iterator<Item = (T, f64)>) -> Vec<T> {
    let scored: Vec<(T, f64)> = scored.collect();
    let best = scored.iter().map(|pair| pair.1).fold(LIKE_ENOUGH, f64::max);
    let tied = scored.into_iter().filter(|pair| pair.1 >= best);
    tied.map(|pair| pair.0).take(MOST_OFFERED).collect()
}

fn question(guesses: impl IntoIterator<Item = impl ToString>) -> String {
    let guesses: Vec<String> = guesses.into_iter().map(|one| one.to_string()).collect();
    if guesses.is_empty() {
        return String::new();
    }
    format!(". Did you mean {}?", guesses.join(" or "))
}
