//! Trains a GPT on the characters of a text, and writes with it.

#[path = "../common/checkpoint.rs"]
mod checkpoint;
#[path = "../common/mod.rs"]
mod common;
#[path = "../common/device.rs"]
mod device;
mod fables;
mod learning;
mod options;
mod pictures;
#[expect(dead_code, reason = "this project counts steps, and not epochs")]
#[path = "../common/training.rs"]
mod training;
#[path = "../common/writing.rs"]
mod writing;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use matchstick::data::{Alphabet, CharacterData};
use matchstick::models::Gpt;
use matchstick::prelude::*;

use checkpoint::Checkpoint;
use options::{KEPT, Options};

/// The notes that let a finished checkpoint do without its text. Only such a one has the second.
const ALPHABET: &str = "alphabet";
const FINAL_LOSS: &str = "validation_loss";

const WHERE_TO_GET_DATA: &str = "\
There is no --data, so this trains on generated fables. Any long text will do instead.
To get Tiny Shakespeare, download data/tinyshakespeare/input.txt from
  https://github.com/karpathy/char-rnn, and pass --data input.txt";

fn main() -> ExitCode {
    common::finish(
        Checkpoint::parse::<Options>(&KEPT).and_then(|(options, checkpoint)| {
            device::on_device(options.device, || run(&options, checkpoint))
        }),
    )
}

fn run(options: &Options, mut checkpoint: Checkpoint) -> Result<String> {
    options.common.prepare()?;
    let start = Instant::now();
    let finished = checkpoint.notes.contains_key(FINAL_LOSS);
    let needs_text = !finished || options.data.is_some();
    let data = needs_text.then(|| load(options, &mut checkpoint));
    let data = data.transpose()?;

    let alphabet = Alphabet::of(note(&checkpoint, ALPHABET)?);
    let config = options.config(alphabet.characters().len())?;
    if let Some(data) = &data {
        check_length(data, config.context)?;
    }
    let prompt = encode_prompt(options, &alphabet)?;
    config.check_prompt(&prompt)?;
    let model = Gpt::new(config);
    let mut optimizer = AdamW::new(model.parameters(), options.learning_rate);
    let mut progress = checkpoint.restore(&model, &mut optimizer)?;

    let validation_loss = match &data {
        Some(data) => {
            let (train, validation) = (&data.train, &data.validation);
            learning::train(
                &model,
                &mut optimizer,
                train,
                &mut progress,
                &checkpoint,
                options,
            )?;
            let loss = learning::whole_loss(&model, validation, options.batch_size);
            learning::check(loss, progress.done, options)?;
            if progress.done >= options.steps() {
                checkpoint.notes.insert(FINAL_LOSS.into(), loss.to_string());
            }
            checkpoint.save(&model, &optimizer, &progress)?;
            loss
        }
        None => (note(&checkpoint, FINAL_LOSS)?.parse()).context("the checkpoint is damaged")?,
    };
    let curve = pictures::loss_curve(&progress.losses, validation_loss);
    options.common.save("gpt-loss", &curve)?;
    write_samples(&model, &alphabet, &prompt, options)?;

    let (steps, seconds) = (progress.done, start.elapsed().as_secs_f64());
    Ok(format!(
        "validation_loss={validation_loss:.4} steps={steps} seconds={seconds:.1}"
    ))
}

/// Reads the text, checks it against the checkpoint's, and notes its alphabet.
fn load(options: &Options, checkpoint: &mut Checkpoint) -> Result<CharacterData> {
    let data = match &options.data {
        Some(file) => CharacterData::from_file(file)?,
        None => CharacterData::new(&fables::text()),
    };
    let text = [&data.train, &data.validation].map(|ids| data.alphabet.decode(ids.to_vec()));
    let (length, kinds) = (
        data.train.size() + data.validation.size(),
        data.alphabet.characters().len(),
    );
    let summary = format!("{length} characters of {kinds} kinds");
    checkpoint.check_data(&summary, text.concat().as_bytes())?;
    let alphabet = data.alphabet.to_string();
    checkpoint.notes.insert(ALPHABET.into(), alphabet);
    if options.data.is_none() {
        eprintln!("{WHERE_TO_GET_DATA}");
    }
    eprintln!("{summary}");
    Ok(data)
}

fn note<'a>(checkpoint: &'a Checkpoint, name: &str) -> Result<&'a str> {
    let note = checkpoint.notes.get(name);
    Ok(note.with_context(|| format!("the checkpoint has no {name}"))?)
}

fn check_length(data: &CharacterData, context: usize) -> Result<()> {
    let (train, validation) = (data.train.size(), data.validation.size());
    ensure!(
        train > context && validation > 1,
        "the text is too short: its first nine tenths must hold more characters than the \
         --context of {context}, and its last tenth at least 2. They hold {train} and {validation}"
    );
    Ok(())
}

/// With no prompt a sample follows a line break or, if the text has none, its lowest character.
fn encode_prompt(options: &Options, alphabet: &Alphabet) -> Result<Vec<i64>> {
    match &options.prompt {
        Some(prompt) => alphabet.encode(prompt).map_err(|character| {
            anyhow!("the prompt holds {character:?}, which is nowhere in the model's text")
        }),
        None => Ok(alphabet.encode("\n").unwrap_or(vec![0])),
    }
}

/// Prints the samples, and draws the attention maps of the first.
fn write_samples(
    model: &Gpt,
    alphabet: &Alphabet,
    prompt: &[i64],
    options: &Options,
) -> Result<()> {
    manual_seed(options.common.seed);
    for number in 1..=options.samples {
        let generation = model.generate(prompt, options.writing.sampler())?;
        let mut sample = prompt.to_vec();
        sample.extend(generation.take(options.tokens));
        if number == 1 {
            let maps = pictures::attention_maps(model, alphabet, &sample);
            options.common.save("gpt-attention", &maps)?;
        }
        let unseen = usize::from(options.prompt.is_none());
        let text = alphabet.decode(sample.into_iter().skip(unseen));
        writeln!(io::stdout(), "--- sample {number}\n{text}").context("cannot print the text")?;
    }
    Ok(())
}
