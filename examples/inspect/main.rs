//! Lists the arrays in a file, and converts between formats.

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "this project draws nothing")]
mod common;
mod json;
mod listing;
mod samples;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use matchstick::nn::StateDict;
use matchstick::store::{ArrayFile, ArrayInfo, save_arrays};

use common::Common;

/// Lists the arrays in a file, with their shapes, types and first elements, and converts them
#[derive(Parser)]
#[command(name = "inspect")]
#[command(mut_arg("out", |out| out.help("The folder for the samples that are made if there is no FILE")))]
struct Options {
    /// A .npy, .npz, .safetensors, .beton, .h5 or .b2nd file [default: a sample of each]
    file: Option<PathBuf>,
    /// Take only this array. It may be repeated
    #[arg(long = "array", value_name = "NAME", requires = "file")]
    names: Vec<String>,
    /// Print every element, as one JSON object, in place of the list
    #[arg(long, requires = "file")]
    json: bool,
    /// Write the arrays to a new file, in the format that its extension names
    #[arg(long, value_name = "FILE", requires = "file")]
    convert: Option<PathBuf>,
    /// Let --convert replace a file
    #[arg(long, requires = "convert")]
    force: bool,
    #[command(flatten)]
    common: Common,
}

fn main() -> ExitCode {
    common::finish(run(&Options::parse()))
}

fn run(options: &Options) -> Result<String> {
    if let Some(path) = &options.file {
        return inspect(options, path);
    }
    eprintln!("There is no FILE, so this writes a few samples and lists those.");
    let paths = samples::write(&options.common)?;
    for path in &paths {
        let file = ArrayFile::open(path)?;
        println!(
            "{}\n{}",
            path.display(),
            listing::table(&file, file.arrays())?
        );
    }
    Ok(format!("files={}", paths.len()))
}

fn inspect(options: &Options, path: &Path) -> Result<String> {
    if let Some(target) = &options.convert {
        ensure!(
            options.force || !target.exists(),
            "{} exists already: add --force to replace it",
            target.display()
        );
    }
    let file = ArrayFile::open(path)?;
    let chosen = options.names.iter().map(|name| file.array(name).cloned());
    let arrays = match options.names.is_empty() {
        true => file.arrays().to_vec(),
        false => chosen.collect::<Result<_, _>>()?,
    };
    let tensors = match options.json || options.convert.is_some() {
        true => read(&file, &arrays, !options.names.is_empty())?,
        false => StateDict::new(),
    };
    if let Some(target) = &options.convert {
        save_arrays(target, &tensors).with_context(|| match tensors.len() {
            ..2 => "cannot convert",
            _ => "cannot convert these arrays, among which --array chooses",
        })?;
        eprintln!("wrote {}", target.display());
    }
    let mut out = BufWriter::new(io::stdout().lock());
    match options.json {
        true => json::write(&mut out, &tensors)?,
        false => write!(out, "{}", listing::table(&file, &arrays)?)?,
    }
    out.flush()?;
    let readable = arrays.iter().filter(|array| array.unreadable.is_none());
    Ok(format!("arrays={}", readable.count()))
}

/// Reads `arrays` whole. One that cannot be a tensor is left out, unless it was `asked_for`.
fn read(file: &ArrayFile, arrays: &[ArrayInfo], asked_for: bool) -> Result<StateDict> {
    let mut tensors = StateDict::new();
    for ArrayInfo {
        name, unreadable, ..
    } in arrays
    {
        match unreadable {
            Some(reason) if !asked_for => eprintln!("left out {name:?}: {reason}"),
            _ => drop(tensors.insert(name.clone(), file.read(name)?)),
        }
    }
    Ok(tensors)
}
