//! LeNet, learning generated digits.

use anyhow::{Context, Result, bail};
use matchstick::data::{ImageData, ImageSet};
use matchstick::models::{LeNet, logits, take_batch, train_epoch};
use matchstick::prelude::*;
use matchstick::random::permutation;
use matchstick::viz::{self, Svg};

use crate::request::Request;
use crate::sheet::{Sheet, percent, row, short};
use crate::training::{
    Bench, FIND_THE_TASK, Terms, are_finite, gradient_facts, loss_curve, progress,
};

const TEST_IMAGES: usize = 100;
const BATCH_SIZE: usize = 32;
const TERMS: Terms = Terms {
    unit: "step",
    most_steps: 5000,
    advice: FIND_THE_TASK,
};

pub struct Trainee {
    data: ImageData,
    model: LeNet,
    optimizer: Adam,
}

impl Trainee {
    fn new() -> Self {
        let data = ImageData::generated(1500, TEST_IMAGES);
        let shape = data.train.images.shape();
        let model = LeNet::new([shape[1], shape[2], shape[3]], data.classes);
        let optimizer = Adam::new(model.parameters(), 0.003);
        Self {
            data,
            model,
            optimizer,
        }
    }

    fn step(&mut self, _: usize) -> f64 {
        let chosen = permutation(self.data.train.labels.size());
        let (images, labels) = take_batch(&self.data.train, &chosen[..BATCH_SIZE]);
        let batch = ImageSet::new(images, labels);
        train_epoch(
            &self.model,
            &mut self.optimizer,
            &batch,
            BATCH_SIZE,
            cross_entropy,
        )
    }
}

pub fn draw(request: &Request, sheet: &mut Sheet, bench: &mut Bench<Trainee>) -> Result<()> {
    if sheet.is_for_facts {
        facts(sheet);
    }
    let (trainee, losses) = bench.act(
        request,
        sheet,
        &TERMS,
        String::new(),
        Trainee::new,
        Trainee::step,
    );
    let (model, test) = (&trainee.model, &trainee.data.test);
    let scores = logits(model, &test.images);
    if !are_finite(sheet, "a logit", &scores.to_vec(), &TERMS) {
        loss_curve(sheet, losses, &TERMS);
        return Ok(());
    }
    let numbers = |x: &Tensor| x.to_vec::<i64>().into_iter().map(|class| class as usize);
    let pairs: Vec<_> = numbers(&test.labels)
        .zip(numbers(&scores.argmax(1)))
        .collect();
    let wrong: Vec<usize> = (0..pairs.len())
        .filter(|&i| pairs[i].0 != pairs[i].1)
        .collect();
    let right = percent(1.0 - wrong.len() as f64 / TEST_IMAGES as f64);
    let progress = progress(losses, &TERMS);
    sheet.note(format!(
        "{progress} It gets {right} of {TEST_IMAGES} test images right."
    ));
    loss_curve(sheet, losses, &TERMS);

    match request.text("view") {
        "modules" => modules(sheet, model, request.text("module"))?,
        "filters" => {
            let first = model.conv1.weight.value().select(1, 0);
            sheet.picture("conv1: blue is positive", viz::filters(&first.to_data()));
            let second = model.conv2.weight.value().select(1, 0);
            sheet.picture(
                "conv2, on its first channel",
                viz::filters(&second.to_data()),
            );
        }
        "activations" => {
            let image = request.number("image", 0..=TEST_IMAGES - 1)?;
            activations(sheet, model, &test.images.narrow(0, image, 1));
            let probabilities = scores.select(0, image).softmax(0).to_vec();
            sheet.probabilities(
                "Its guess",
                (0..)
                    .map(|class: usize| class.to_string())
                    .zip(probabilities),
            );
        }
        "mistakes" => {
            let names: Vec<String> = (0..trainee.data.classes)
                .map(|class| class.to_string())
                .collect();
            sheet.picture(
                "What is taken for what",
                viz::confusion_matrix(pairs.clone(), &names),
            );
            if let shown @ [_, ..] = &wrong[..wrong.len().min(8)] {
                let images = take_batch(test, shown).0.select(1, 0);
                let caption = |&i: &usize| format!("{}, not {}", pairs[i].0, pairs[i].1);
                let captions: Vec<String> = shown.iter().map(caption).collect();
                sheet.picture("Some mistakes", viz::images(&images.to_data(), &captions));
            }
        }
        other => bail!("there is no view {other:?}"),
    }
    Ok(())
}

/// What an untrained network makes of a few images.
fn facts(sheet: &mut Sheet) {
    manual_seed(0);
    let Trainee { data, model, .. } = Trainee::new();
    let (images, labels) = take_batch(&data.test, &[7, 3, 5, 1]);
    sheet.facts("a batch's labels", &labels.to_vec::<i64>());
    sheet.facts(
        "a batch's first logits",
        &logits(&model, &images).to_vec::<f64>(),
    );
    gradient_facts(
        sheet,
        &model,
        &cross_entropy(&model.forward(&images), &labels),
    );
}

fn modules(sheet: &mut Sheet, model: &LeNet, name: &str) -> Result<()> {
    let mut modules = model.children();
    modules.push(("lenet".into(), model));
    let found = modules.iter().find(|(other, _)| other == name);
    let (_, module) = found.with_context(|| format!("there is no module {name:?}"))?;
    sheet.picture("The tree", viz::module_tree(name, *module));
    let mut rows = vec![row!["Path", "Shape", "Numbers", "Mean size"]];
    for (path, parameter) in module.named_parameters() {
        let value = parameter.value().detach();
        let (shape, size) = (
            format!("{:?}", value.shape()),
            value.abs().mean_all().item(),
        );
        rows.push(row![path, shape, value.size(), short(size)]);
    }
    sheet.table("Its parameters", rows);
    Ok(())
}

fn activations(sheet: &mut Sheet, model: &LeNet, image: &Tensor) {
    let channels = |x: &Tensor| -> Svg {
        let x = x.detach().select(0, 0);
        let brightest = x.amax([0, 1, 2]).item().max(1e-6);
        viz::images(&(x / brightest).to_data(), &[""; 0])
    };
    let first = model.conv1.forward(image).relu();
    let second = model.conv2.forward(&first.max_pool2d(2, 2, 0)).relu();
    sheet.picture("The image", channels(image));
    sheet.picture("After conv1 and relu", channels(&first));
    sheet.picture("After pooling, conv2 and relu", channels(&second));
}
