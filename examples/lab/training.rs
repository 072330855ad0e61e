//! Training that goes on a little at a time, so that a page stays quick to answer.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use matchstick::prelude::*;
use matchstick::viz::{Chart, Svg};

use crate::request::Request;
use crate::sheet::Sheet;

/// A request to run takes steps for about this long.
const SLICE: Duration = Duration::from_millis(15);
/// How long to train in search of a failure that training has led to.
const REPLAY: Duration = Duration::from_secs(2);
const MOST_POINTS: usize = 150;

/// What to do about NaN on a page whose learning rate is fixed.
pub const FIND_THE_TASK: &str = "Right code never does that here. If no task is named above, \
    open those that are listed beside the page: each chapter checks its own.";

/// How one page trains.
pub struct Terms {
    /// What a step is called.
    pub unit: &'static str,
    pub most_steps: usize,
    /// What to do if the loss is not finite.
    pub advice: &'static str,
}

/// A page's models in training, by what each was made from, with the loss of each step so far.
pub struct Bench<T>(BTreeMap<String, (T, Vec<f64>)>);

impl<T> Default for Bench<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Bench<T> {
    /// Does what the request's `action` says, which is `run`, `step`, `reset`, `look` or nothing. To
    /// look is to draw, with no step, in the middle of a run.
    ///
    /// `step` is told how many have been taken, trains once, and returns the loss.
    pub fn act(
        &mut self,
        request: &Request,
        sheet: &mut Sheet,
        terms: &Terms,
        recipe: String,
        make: impl FnOnce() -> T,
        mut step: impl FnMut(&mut T, usize) -> f64,
    ) -> (&T, &[f64]) {
        let (action, start) = (request.text("action"), Instant::now());
        if action == "reset" {
            self.0.remove(&recipe);
        }
        let (trainee, losses) = self.0.entry(recipe).or_insert_with(|| {
            manual_seed(0);
            (make(), Vec::new())
        });
        let time = match action {
            _ if sheet.is_for_facts && request.text("replay") == "true" => Some(REPLAY),
            _ if sheet.is_for_facts => Some(Duration::ZERO),
            "step" => Some(Duration::ZERO),
            "run" => Some(SLICE),
            _ => None,
        };
        let is_sound = |losses: &[f64]| losses.last().is_none_or(|loss| loss.is_finite());
        let can_go_on = |losses: &[f64]| is_sound(losses) && losses.len() < terms.most_steps;
        while let Some(time) = time.filter(|_| can_go_on(losses)) {
            losses.push(step(trainee, losses.len()));
            if start.elapsed() >= time {
                break;
            }
        }
        sheet.again = matches!(action, "run" | "look") && can_go_on(losses);
        sheet.has_diverged = !is_sound(losses);
        sheet.fact(format!("the first {}'s loss", terms.unit), losses.first());
        let outcome = if is_sound(losses) {
            "finite"
        } else {
            "NaN or infinite"
        };
        sheet.fact("the loss in training", outcome);
        if let Some(loss) = losses.last().filter(|_| sheet.has_diverged) {
            let (unit, count) = (terms.unit, losses.len());
            sheet.warning(format!(
                "In {unit} {count}, the loss is {loss}. {}",
                terms.advice
            ));
        }
        (trainee, losses)
    }
}

/// Whether every one of `values` is finite. If not, the page says so, and should not show them.
pub fn are_finite(sheet: &mut Sheet, name: &str, values: &[f64], terms: &Terms) -> bool {
    let stray = values.iter().find(|value| !value.is_finite());
    sheet.fact(name, stray.map_or("finite".into(), f64::to_string));
    if let Some(stray) = stray.filter(|_| !sheet.has_diverged) {
        sheet.warning(format!("Here {name} is {stray}. {}", terms.advice));
        (sheet.has_diverged, sheet.again) = (true, false);
    }
    stray.is_none()
}

/// A fact for the size of the gradient of each of `model`'s parameters.
pub fn gradient_facts(sheet: &mut Sheet, model: &dyn Module<Tensor>, loss: &Tensor) {
    let (gradients, parameters) = (loss.backward(), model.named_parameters());
    sheet.facts(
        "the parameters' names",
        &Vec::from_iter(parameters.iter().map(|it| &it.0)),
    );
    for (name, parameter) in &parameters {
        let elements = gradients.get(parameter).map(Tensor::to_vec::<f64>);
        let squares = elements.into_iter().flatten().map(|x| x * x);
        sheet.fact(
            format!("the norm of the first gradient of {name}"),
            squares.sum::<f64>().sqrt(),
        );
    }
}

/// How far training has got, such as `After 3 epochs, the loss is 0.5000.`
pub fn progress(
    losses: &[f64],
    Terms {
        unit, most_steps, ..
    }: &Terms,
) -> String {
    let limit = if losses.len() == *most_steps {
        ", which is the limit"
    } else {
        ""
    };
    match losses {
        [] => "Not trained yet.".into(),
        [loss] => format!("After 1 {unit}, the loss is {loss:.4}."),
        [.., loss] => format!(
            "After {} {unit}s{limit}, the loss is {loss:.4}.",
            losses.len()
        ),
    }
}

/// Adds the losses to the sheet, averaged in runs if they are many.
pub fn loss_curve(sheet: &mut Sheet, losses: &[f64], terms: &Terms) {
    if losses.iter().any(|loss| loss.is_finite()) {
        sheet.picture("The loss", chart(losses, terms.unit));
    }
}

fn chart(losses: &[f64], unit: &str) -> Svg {
    let run = losses.len().div_ceil(MOST_POINTS);
    let mean = |part: &[f64]| part.iter().sum::<f64>() / part.len() as f64;
    let steps = (1..).step_by(run).map(f64::from);
    let points = steps.zip(losses.chunks(run).map(mean));
    let chart = Chart::new("", unit, "loss").size(230, 170);
    match losses.len() {
        ..=20 => chart.steps("", points).draw(),
        _ => chart.line("", points).draw(),
    }
}
