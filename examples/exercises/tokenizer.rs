//! Trains tokenizers of growing size, and measures them on text that they have not seen.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use matchstick::tokenizer::Tokenizer;
use matchstick::viz::Chart;

use crate::common::Common;
use crate::fables;

const MERGES: [usize; 5] = [10, 30, 100, 300, 1000];
const SAMPLE: &str = "What light is that in the café?";

pub fn run(common: &Common, data: Option<&Path>) -> Result<String> {
    common.prepare()?;
    let text = match data {
        Some(path) => (fs::read(path).map_err(Into::into))
            .and_then(|bytes| crate::text::from_file(&bytes))
            .with_context(|| format!("cannot read {} as UTF-8 text", path.display()))?,
        None => fables::text(),
    };
    let cut = (text.len() - text.len() / 10..text.len()).find(|&at| text.is_char_boundary(at));
    let (seen, unseen) = text.split_at(cut.context("the text is too short to hold out a tenth")?);

    println!("merges  bytes a token  seconds  a sample");
    let (mut points, mut summary, mut json) = (Vec::new(), String::new(), String::new());
    for limit in MERGES {
        let start = Instant::now();
        let tokenizer = Tokenizer::train(seen, 256 + limit);
        let (merges, seconds) = (tokenizer.vocabulary() - 256, start.elapsed().as_secs_f64());
        let ids = tokenizer.encode(unseen);
        ensure!(
            tokenizer.decode(&ids) == unseen,
            "decoding does not undo encoding: run `matchstick check 8.1`"
        );
        let (ratio, sample) = (unseen.len() as f64 / ids.len() as f64, spell(&tokenizer));
        println!("{merges:>6}  {ratio:>13.2}  {seconds:>7.2}  {sample}");
        points.push((merges as f64, ratio));
        summary = format!("merges={merges} bytes_per_token={ratio:.2} seconds={seconds:.2}");
        json = tokenizer.to_json();
        if merges < limit {
            println!("Every word of the training text is now one token.");
            break;
        }
    }
    let chart = Chart::new("What merges buy", "merges", "bytes a token");
    common.save("tokenizer", &chart.steps("held-out text", points).draw())?;
    let path = common.out.join("tokenizer.json");
    fs::write(&path, json).with_context(|| format!("cannot write {}", path.display()))?;
    eprintln!("wrote {}", path.display());
    Ok(summary)
}

/// The sample, with a bar between its tokens.
fn spell(tokenizer: &Tokenizer) -> String {
    let mut decoder = tokenizer.decoder();
    let steps = tokenizer
        .encode(SAMPLE)
        .into_iter()
        .map(|id| decoder.step(id));
    Vec::from_iter(steps).join("|")
}
