//! Times every public operation and layer: `cargo bench --bench sweep -- --help`.
//!
//! It prints a line of JSON for each case, which is all that `../pytorch_sweep.py` needs to time the same.

mod cases;
mod operations;
#[path = "../workloads/timing.rs"]
mod timing;

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use matchstick::prelude::*;
use serde_json::json;

/// Times operations at three sizes, in several layouts, forward and with their gradients
#[derive(Parser)]
#[command(name = "sweep")]
struct Options {
    /// Operations, such as cumsum or conv2d (default: all)
    names: Vec<String>,
    /// Prints the operations' names, and times nothing
    #[arg(long)]
    list: bool,
    /// Times one size, which is the middle one with these changes, such as r=7,c=100000
    #[arg(long, value_delimiter = ',', value_parser = letter_and_length)]
    size: Vec<(char, usize)>,
    /// Times only the cases with these numbers, counting from 0
    #[arg(long, value_delimiter = ',')]
    cases: Vec<usize>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn letter_and_length(text: &str) -> Result<(char, usize)> {
    let (letter, length) = text
        .split_once('=')
        .context("write a letter, = and a length")?;
    Ok((letter.parse()?, length.parse()?))
}

fn main() -> Result<()> {
    let (options, all) = (Options::parse(), operations::all());
    let method = |name: &'static str| name.split(' ').next().unwrap_or(name);
    let mut names = Vec::from_iter(all.iter().map(|it| method(it.name)));
    for name in &options.names {
        ensure!(
            names.contains(&&name[..]),
            "no operation is called {name}: --list gives their names"
        );
    }
    if options.list {
        names.sort();
        names.dedup();
        println!("{}", names.join("\n"));
        return Ok(());
    }
    manual_seed(0);
    let is_chosen =
        |name| options.names.is_empty() || options.names.iter().any(|it| it == method(name));
    let sizes = match options.size[..] {
        [] => vec![(0, "small"), (1, "in cache"), (2, "large")],
        _ => vec![(1, "given")],
    };
    let mut numbers = 0..;
    for operation in all.iter().filter(|it| is_chosen(it.name)) {
        for (number, size) in sizes.clone() {
            let own = |letter| options.size.iter().find(|it| it.0 == letter);
            let length = |letter| own(letter).map_or(cases::length(letter, number), |it| it.1);
            for case in operation.cases(&length) {
                let is_wanted =
                    |number| options.cases.is_empty() || options.cases.contains(&number);
                if !operation.has(&case) || !numbers.next().is_some_and(is_wanted) {
                    continue;
                }
                let mut call = operation.prepare(&case).expect("it has this case");
                let start = Instant::now();
                let results = call();
                let fewest = if start.elapsed().as_secs_f64() < 0.1 {
                    3
                } else {
                    1
                };
                let (count, elements) = (results.len(), results[0].size());
                drop(results);
                let ms = timing::median_ms(&mut || drop(call()), [0, fewest], 0.004);
                println!(
                    "{}",
                    json!({"case": case, "size": size, "results": count, "elements": elements, "ms": ms})
                );
            }
        }
    }
    Ok(())
}
