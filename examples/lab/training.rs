//! Training that goes on a little at a time, so that a page stays quick to answer.

use std::time::{Duration, Instant};

use matchstick::random::manual_seed;
use matchstick::viz::{Chart, Svg};

use crate::request::Request;
use crate::sheet::Sheet;

/// A request to run takes steps for about this long.
const SLICE: Duration = Duration::from_millis(10);
const MOST_STEPS: usize = 5000;
const MOST_POINTS: usize = 150;

/// A model in training, and the loss of each step so far.
pub struct Bench<T> {
    /// What it was made from. Another recipe starts it afresh.
    recipe: String,
    trainee: Option<T>,
    losses: Vec<f64>,
}

impl<T> Default for Bench<T> {
    fn default() -> Self {
        Self {
            recipe: String::new(),
            trainee: None,
            losses: Vec::new(),
        }
    }
}

impl<T> Bench<T> {
    /// Does what the request's `action` says, which is `run`, `step`, `reset` or nothing.
    ///
    /// `step` trains once, and returns the loss.
    pub fn act(
        &mut self,
        request: &Request,
        sheet: &mut Sheet,
        recipe: String,
        make: impl FnOnce() -> T,
        mut step: impl FnMut(&mut T) -> f64,
    ) -> (&T, &[f64]) {
        let (action, start) = (request.text("action"), Instant::now());
        if action == "reset" || recipe != self.recipe {
            *self = Self {
                recipe,
                ..Self::default()
            };
            manual_seed(0);
        }
        let trainee = self.trainee.get_or_insert_with(make);
        let obstacle = |losses: &[f64]| match losses.last() {
            Some(loss) if !loss.is_finite() => {
                Some(format!("The loss is {loss}. Reset, and try a lower rate."))
            }
            _ => (losses.len() >= MOST_STEPS)
                .then(|| format!("Training stops after {MOST_STEPS} steps.")),
        };
        let mut wanted = action == "run" || action == "step";
        while wanted && obstacle(&self.losses).is_none() {
            self.losses.push(step(trainee));
            wanted = action == "run" && start.elapsed() < SLICE;
        }
        if let Some(obstacle) = obstacle(&self.losses) {
            sheet.warning(obstacle);
            sheet.finished = true;
        }
        (trainee, &self.losses)
    }
}

/// How far training has got, such as `After 3 epochs, the loss is 0.5000.`
pub fn progress(losses: &[f64], unit: &str) -> String {
    match losses {
        [] => "Not trained yet.".into(),
        [loss] => format!("After 1 {unit}, the loss is {loss:.4}."),
        [.., loss] => format!("After {} {unit}s, the loss is {loss:.4}.", losses.len()),
    }
}

/// Adds the losses to the sheet, averaged in runs if they are many.
pub fn loss_curve(sheet: &mut Sheet, losses: &[f64], unit: &str) {
    if !losses.is_empty() {
        sheet.picture("The loss", chart(losses, unit));
    }
}

fn chart(losses: &[f64], unit: &str) -> Svg {
    let run = losses.len().div_ceil(MOST_POINTS);
    let mean = |part: &[f64]| part.iter().sum::<f64>() / part.len() as f64;
    let steps = (1..).step_by(run).map(f64::from);
    let points = steps.zip(losses.chunks(run).map(mean));
    let chart = Chart::new("", unit, "loss").size(280, 240);
    match losses.len() {
        ..=20 => chart.steps("", points).draw(),
        _ => chart.line("", points).draw(),
    }
}
