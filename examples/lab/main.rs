//! Works out what the pages of `matchstick lab` show. The tool starts it, and serves the pages.
//!
//! Each line of input is a request in JSON: a page, and its settings. Each gets one marked line of
//! output, so whatever else the library prints can be told apart.

mod blocks;
mod expression;
#[path = "../gpt/fables.rs"]
mod fables;
mod functions;
mod graph;
mod kernels;
mod networks;
mod playground;
mod request;
mod sheet;
mod strides;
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

/// The models in training, which last from one request to the next.
#[derive(Default)]
struct Benches {
    playground: Bench<playground::Trainee>,
    networks: Bench<networks::Trainee>,
    transformer: Bench<transformer::Trainee>,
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
        answer(&match draw(&line, &mut benches) {
            Ok(sheet) => json!(sheet),
            Err(error) => json!({ "refusal": format!("{error:#}") }),
        });
    }
}

fn answer(answer: &Value) {
    println!("\n\u{1}{answer}");
}

fn draw(line: &str, benches: &mut Benches) -> Result<Sheet> {
    let (request, mut sheet): (Request, _) = (serde_json::from_str(line)?, Sheet::default());
    match request.page.as_str() {
        "functions" => functions::draw(&request, &mut sheet),
        "graph" => graph::draw(&request, &mut sheet),
        "strides" => strides::draw(&request, &mut sheet),
        "playground" => playground::draw(&request, &mut sheet, &mut benches.playground),
        "kernels" => kernels::draw(&request, &mut sheet),
        "networks" => networks::draw(&request, &mut sheet, &mut benches.networks),
        "transformer" => transformer::draw(&request, &mut sheet, &mut benches.transformer),
        "blocks" => blocks::draw(&request, &mut sheet),
        other => bail!("there is no page {other:?}"),
    }?;
    Ok(sheet)
}
