//! A tiny GPT that learns fables, and what it makes of a prompt.

use std::ops::Range;

use anyhow::{Result, anyhow, ensure};
use matchstick::data::Alphabet;
use matchstick::models::{Gpt, GptConfig, KeyValueCache, Sampler};
use matchstick::optim::clip_grad_norm;
use matchstick::prelude::*;
use matchstick::viz;

use crate::fables;
use crate::request::Request;
use crate::sheet::{Sheet, percent};
use crate::training::{
    Bench, FIND_THE_TASK, Terms, are_finite, gradient_facts, loss_curve, progress,
};

/// The longest fable's length.
const CONTEXT: usize = 57;
const LAYERS: usize = 2;
const HEADS: usize = 4;
const BATCH_SIZE: usize = 4;
const RATE: f64 = 0.006;
const TERMS: Terms = Terms {
    unit: "step",
    most_steps: 1500,
    advice: FIND_THE_TASK,
};

pub struct Trainee {
    alphabet: Alphabet,
    /// Each begins at the start of a line, so that it always holds the first mention of the animal.
    sequences: Vec<Vec<i64>>,
    model: Gpt,
    optimizer: Adam,
}

impl Trainee {
    fn new() -> Self {
        let text = fables::text();
        let alphabet = Alphabet::of(&text);
        let starts = text.match_indices("The ").map(|(start, _)| start);
        let sequences = starts.filter_map(|at| alphabet.encode(text.get(at..=at + CONTEXT)?).ok());
        let mut config = GptConfig::small(alphabet.characters().len());
        (config.context, config.width, config.layers, config.heads) = (CONTEXT, 32, LAYERS, HEADS);
        let model = Gpt::new(config);
        // Small embeddings move quickly, beside the size of Adam's steps.
        for table in [&model.token.weight, &model.position.weight] {
            table.set(table.value() * 0.2);
        }
        Self {
            sequences: sequences.collect(),
            alphabet,
            optimizer: Adam::new(model.parameters(), RATE).betas(0.9, 0.99),
            model,
        }
    }

    fn loss(&self, step: usize) -> Tensor {
        let batch = self.sequences.iter().cycle().skip((step + 1) * BATCH_SIZE);
        let ids = batch.take(BATCH_SIZE).flatten().copied().collect();
        (self.model).loss(&Tensor::from_vec(ids, [BATCH_SIZE, CONTEXT + 1]))
    }

    fn step(&mut self, step: usize) -> f64 {
        let loss = self.loss(step);
        let mut gradients = loss.backward();
        clip_grad_norm(&mut gradients, &self.model.parameters(), 0.5);
        let schedule = RateSchedule::linear(RATE, TERMS.most_steps).warmup(20);
        self.optimizer.set_learning_rate(schedule.rate(step));
        self.optimizer.step(&gradients);
        loss.item()
    }

    fn encode(&self, prompt: &str) -> Result<Vec<i64>> {
        ensure!(
            (1..=CONTEXT).contains(&prompt.chars().count()),
            "A prompt has from 1 to {CONTEXT} characters, as the longest fable has."
        );
        self.alphabet.encode(prompt).map_err(|unknown| {
            let known: String = self.alphabet.characters().iter().collect();
            let known = known.trim_start();
            anyhow!("The model has never seen {unknown:?}. It knows only {known:?}.")
        })
    }

    /// The rest of the line that `prompt` begins, by greedy decoding.
    fn ending(&self, prompt: &[i64]) -> String {
        let (mut cache, mut unread) = (KeyValueCache::default(), prompt.to_vec());
        let next = |_| {
            let ids = Tensor::from_vec(unread.clone(), [1, unread.len()]);
            let logits = no_grad(|| cache.read(&self.model, &ids)).to_vec::<f64>();
            let is_finite = logits.iter().all(|logit| logit.is_finite());
            unread = vec![is_finite.then(|| Sampler::greedy().choose(&logits, 0.5))? as i64];
            Some(unread[0])
        };
        let text = self
            .alphabet
            .decode((prompt.len()..CONTEXT).map_while(next));
        text.lines().next().unwrap_or_default().into()
    }
}

pub fn draw(request: &Request, sheet: &mut Sheet, bench: &mut Bench<Trainee>) -> Result<()> {
    let sampler = Sampler::new(request.number("temperature", 0.01..=10.0)?);
    if sheet.is_for_facts {
        facts(sheet, sampler)?;
    }
    let (trainee, losses) = bench.act(
        request,
        sheet,
        &TERMS,
        String::new(),
        Trainee::new,
        Trainee::step,
    );
    let example = trainee.alphabet.decode(trainee.sequences[0].clone());
    let example = example.lines().next().unwrap_or_default();
    let progress = progress(losses, &TERMS);
    sheet.note(format!("{progress} It reads lines such as “{example}”"));

    // A prompt that is half typed must not stop the training, so it is not refused.
    match trainee.encode(request.text("prompt")) {
        Ok(ids) => draw_prompt(request, sheet, trainee, &ids, sampler),
        Err(error) => sheet.warning(error.to_string()),
    }
    loss_curve(sheet, losses, &TERMS);
    Ok(())
}

fn draw_prompt(
    request: &Request,
    sheet: &mut Sheet,
    trainee: &Trainee,
    ids: &[i64],
    sampler: Sampler,
) {
    let (model, prompt) = (&trainee.model, request.text("prompt"));
    let batch = Tensor::from_vec(ids.to_vec(), [1, ids.len()]);
    let (maps, logits) = no_grad(|| (model.attention_maps(&batch), model.forward(&batch)));
    let logits = logits.select(0, 0).select(0, -1).to_vec();
    // `chances` may assume that there is no NaN.
    if !are_finite(sheet, "a logit", &logits, &TERMS) {
        return;
    }

    let animal = second_word(prompt);
    let heads = (0..LAYERS).flat_map(|block| (0..HEADS).map(move |head| (block, head)));
    let heads = Vec::from_iter(heads.map(|(block, head)| {
        let weights = maps[block].select(0, 0).select(0, head);
        let share: f64 = weights.select(0, -1).to_vec::<f64>()[animal.clone()]
            .iter()
            .sum();
        (format!("block {block}, head {head}"), share, weights)
    }));
    let keenest = || heads.iter().max_by(|a, b| a.1.total_cmp(&b.1));
    let chosen = heads.iter().find(|head| head.0 == request.text("head"));
    let (name, share, weights) = chosen.or_else(keenest).expect("there are heads");
    let mut note = match &prompt[animal] {
        "" => String::new(),
        word => format!(
            "In {name}, the last character gives “{word}” {} of its attention.",
            percent(*share)
        ),
    };
    if !sheet.again {
        note += &format!(" The likeliest ending is “{}”", trainee.ending(ids));
    }
    sheet.note(note);
    let tokens: Vec<String> = prompt.chars().map(String::from).collect();
    let title = format!("Where each character attends, in {name}");
    sheet.picture(&title, viz::attention(&weights.to_data(), &tokens));

    let labels = trainee.alphabet.characters().iter();
    let labels = labels.map(|character| match character {
        ' ' => "space".into(),
        '\n' => "new line".into(),
        other => other.to_string(),
    });
    let mut bars: Vec<(String, f64)> = labels.zip(sampler.chances(&logits)).collect();
    bars.sort_by(|a, b| b.1.total_cmp(&a.1));
    sheet.probabilities("The next character", bars.into_iter().take(10));
}

/// Where a fable names its animal.
fn second_word(prompt: &str) -> Range<usize> {
    let mut words = prompt.split(' ').map(str::len);
    let start = words.next().map_or(0, |first| first + 1).min(prompt.len());
    start..start + words.next().unwrap_or(0)
}

/// What an untrained model makes of the start of a fable.
fn facts(sheet: &mut Sheet, sampler: Sampler) -> Result<()> {
    manual_seed(0);
    let trainee = Trainee::new();
    let (model, ids) = (
        &trainee.model,
        Tensor::from_vec(trainee.encode("The owl")?, [1, 7]),
    );
    let weights = model
        .attention_maps(&ids)
        .remove(0)
        .select(0, 0)
        .select(0, 0);
    sheet.facts("the first head's first weights", &weights.to_vec::<f64>());
    let logits = model.forward(&ids).select(1, -1).to_vec::<f64>();
    sheet.facts("the first logits after “The owl”", &logits);
    gradient_facts(sheet, model, &trainee.loss(0));
    let mut cache = KeyValueCache::default();
    no_grad(|| cache.read(model, &ids.narrow(1, 0, 4)));
    let cached = no_grad(|| cache.read(model, &ids.narrow(1, 4, 3)));
    sheet.facts("those logits from the cache", &cached.to_vec::<f64>());
    sheet.facts(
        "the distribution for logits of 0, 2 and 1",
        &sampler.chances(&[0.0, 2.0, 1.0]),
    );
    let choice = Sampler::greedy().choose(&[0.0, 2.0, 1.0], 0.5);
    sheet.fact("the greedy choice among those logits", choice);
    Ok(())
}
