//! Works out what the pages of `matchstick lab` show. The tool starts it, and serves the pages.
//!
//! Each line of input is a request in JSON: a page, and its settings. Each gets one marked line of
//! output, so whatever else the library prints can be told apart.

mod blocks;
mod expression;
#[path = "../gpt/fables.rs"]
mod fables;
mod flash;
mod functions;
mod graph;
mod jobs;
mod kernels;
mod merges;
mod networks;
mod playground;
mod request;
mod roofline;
mod sheet;
mod strides;
mod tensors;
mod traffic;
mod training;
mod transformer;

use std::alloc::System;
use std::backtrace::Backtrace;
use std::sync::mpsc;
use std::{io, panic, process, thread};

use anyhow::{Result, bail};
use clap::Parser;
use serde_json::{Value, json};

use request::Request;
use sheet::Sheet;
use training::Bench;

/// Runaway memory ends this program, and not the rest of the computer.
#[global_allocator]
static ALLOCATOR: cap::Cap<System> = cap::Cap::new(System, 1 << 30);

/// Answers the requests of the lab's pages. To see them, run `matchstick lab`
#[derive(Parser)]
#[command(name = "lab")]
struct Options {}

/// The models in training, and the timings so far, which last from one request to the next.
#[derive(Default)]
struct Benches {
    playground: Bench<playground::Trainee>,
    networks: Bench<networks::Trainee>,
    transformer: Bench<transformer::Trainee>,
    roofline: Option<roofline::Timings>,
}

fn main() {
    Options::parse();
    panic::set_hook(Box::new(|info| {
        let trace = Backtrace::force_capture();
        answer(&json!({ "panic": info.to_string(), "trace": trace.to_string() }));
        process::exit(1);
    }));
    // The input closes when the tool has gone, and then nobody else would stop an endless loop.
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            let _ = sender.send(line);
        }
        process::exit(0)
    });
    let mut benches = Benches::default();
    for line in lines {
        let mut sheet = Sheet::default();
        let outcome = draw(&line, &mut sheet, &mut benches);
        answer(&sheet.finish(outcome));
    }
}

fn answer(answer: &Value) {
    println!("\n\u{1}{answer}");
}

fn draw(line: &str, sheet: &mut Sheet, benches: &mut Benches) -> Result<()> {
    let request: &Request = &serde_json::from_str(line)?;
    sheet.is_for_facts = request.is_for_facts;
    match request.page.as_str() {
        "functions" => functions::draw(request, sheet),
        "graph" => graph::draw(request, sheet),
        "strides" => strides::draw(request, sheet),
        "playground" => playground::draw(request, sheet, &mut benches.playground),
        "kernels" => kernels::draw(request, sheet),
        "networks" => networks::draw(request, sheet, &mut benches.networks),
        "transformer" => transformer::draw(request, sheet, &mut benches.transformer),
        "blocks" => blocks::draw(request, sheet),
        "tensors" => tensors::draw(request, sheet),
        "roofline" => roofline::draw(request, sheet, &mut benches.roofline),
        "merges" => merges::draw(request, sheet),
        "flash" => flash::draw(request, sheet),
        other => bail!("there is no page {other:?}"),
    }
}
