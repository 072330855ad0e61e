//! Points in a plane, and a classifier that is set by hand or trained.

use std::cell::OnceCell;

use anyhow::{Context, Result, bail};
use matchstick::data::{Point, PointSet};
use matchstick::models::{
    Classifier, Learner, LinearClassifier, ScalarNetwork, Schedule, TensorNetwork,
};
use matchstick::random::manual_seed;
use matchstick::tensor_ops::{Device, with_device};
use matchstick::viz;

use crate::request::Request;
use crate::sheet::{Sheet, percent};
use crate::training::{Bench, Terms, are_finite, loss_curve, progress};

const POINTS: usize = 100;
const TERMS: Terms = Terms {
    unit: "epoch",
    most_steps: 5000,
    advice: "If no task is named above, press Reset, and try a lower learning rate.",
};
/// Right code never diverges at this rate, so the facts are taken at it.
const SAFE_RATE: f64 = 0.05;

pub struct Trainee {
    points: Vec<Point>,
    model: Box<dyn Learner>,
    /// Its probabilities and its accuracy, which take as long to find as an epoch does.
    seen: OnceCell<(Coarse, f64)>,
}

pub fn draw(request: &Request, sheet: &mut Sheet, bench: &mut Bench<Trainee>) -> Result<()> {
    let (name, engine) = (request.text("set"), request.text("model"));
    let set = PointSet::ALL.iter().find(|set| set.name() == name);
    let set = *set.with_context(|| format!("there is no point set {name:?}"))?;
    let make: fn(usize) -> Box<dyn Learner> = match engine {
        "line" => return by_hand(request, sheet, set),
        "scalars" => |hidden| Box::new(ScalarNetwork::new(hidden)),
        "tensors" => |hidden| with_device(Device::Naive, || Box::new(TensorNetwork::new(hidden))),
        _ => bail!("there is no model {engine:?}"),
    };
    let hidden = request.number("hidden", 1..=16)?;
    let mut schedule = Schedule::default();
    (schedule.epochs, schedule.batch_size) = (1, 5);
    schedule.learning_rate = request.number("rate", 0.0..=10.0)?;
    if sheet.is_for_facts {
        schedule.learning_rate = SAFE_RATE;
    }
    let (
        Trainee {
            points,
            model,
            seen,
        },
        losses,
    ) = bench.act(
        request,
        sheet,
        &TERMS,
        format!("{name} {engine} {hidden}"),
        || Trainee {
            points: set.sample(POINTS),
            model: make(hidden),
            seen: OnceCell::new(),
        },
        |trainee, _| {
            trainee.seen.take();
            let mut mean = f64::NAN;
            trainee
                .model
                .fit(&trainee.points, schedule, &mut |loss| mean = loss);
            mean
        },
    );
    let (coarse, accuracy) = seen.get_or_init(|| (Coarse::of(&**model), model.accuracy(points)));
    if are_finite(sheet, "a probability", &coarse.0, &TERMS) {
        let (progress, right) = (progress(losses, &TERMS), percent(*accuracy));
        sheet.note(format!("{progress} It gets {right} of the points right."));
        sheet.picture("The boundary", viz::decision_boundary(points, Some(coarse)));
    }
    loss_curve(sheet, losses, &TERMS);
    Ok(())
}

fn by_hand(request: &Request, sheet: &mut Sheet, set: PointSet) -> Result<()> {
    let [across, up, bias] =
        ["across", "up", "bias"].map(|name| request.number(name, -10.0..=10.0));
    let model = LinearClassifier::new([across?, up?], bias?);
    manual_seed(0);
    let points = set.sample(POINTS);
    let cross_entropy = |point: &Point| {
        let p = model.probability(point.position);
        -(if point.label { p } else { 1.0 - p }).ln()
    };
    let loss = points.iter().map(cross_entropy).sum::<f64>() / POINTS as f64;
    for (number, Point { position, .. }) in points.iter().enumerate() {
        let name = format!("the probability of point {number}, at {position:.2?},");
        sheet.fact(name, model.probability(*position));
    }
    let right = percent(model.accuracy(&points));
    sheet.note(format!(
        "The loss is {loss:.4}. It gets {right} of the points right."
    ));
    sheet.picture(
        "The boundary",
        viz::decision_boundary(&points, Some(&model)),
    );
    Ok(())
}

/// A classifier's probabilities on a coarse lattice. Blending between those is quicker than asking it.
struct Coarse(Vec<f64>);

impl Coarse {
    const SIDE: usize = 17;
    const GAP: f64 = 2.0 / (Self::SIDE - 1) as f64;

    fn of(model: &dyn Classifier) -> Self {
        let knot = |n: usize| [n % Self::SIDE, n / Self::SIDE].map(|i| i as f64 * Self::GAP - 1.0);
        let knots: Vec<[f64; 2]> = (0..Self::SIDE * Self::SIDE).map(knot).collect();
        Self(model.probabilities(&knots))
    }
}

impl Classifier for Coarse {
    fn probabilities(&self, positions: &[[f64; 2]]) -> Vec<f64> {
        let blend = |position: &[f64; 2]| {
            let [x, y] = position.map(|x| ((x + 1.0) / Self::GAP).min(Self::SIDE as f64 - 1.001));
            let mix = |a: f64, b: f64, along: f64| a + (b - a) * along.fract();
            let row = |first: usize| mix(self.0[first], self.0[first + 1], x);
            let corner = y as usize * Self::SIDE + x as usize;
            mix(row(corner), row(corner + Self::SIDE), y)
        };
        positions.iter().map(blend).collect()
    }
}
