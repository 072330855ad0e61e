//! A function of one number, and its derivative found in two ways.

use anyhow::Result;
use matchstick::scalar::{Scalar, central_difference};
use matchstick::viz::Chart;

use crate::expression::{Expression, SCALAR_FUNCTIONS};
use crate::request::Request;
use crate::sheet::{Sheet, brief, row, short};

/// The charts reach this far from 0 along x, with this many points on each side.
const REACH: f64 = 4.0;
const POINTS: i32 = 100;

/// A function's value, or `None` outside its domain.
type Curve<'a> = &'a dyn Fn(f64) -> Option<f64>;

pub fn draw(request: &Request, sheet: &mut Sheet) -> Result<()> {
    let function = Expression::read(request.text("function"), &["x"], SCALAR_FUNCTIONS)?;
    let at = request.number("x", -REACH..=REACH)?;
    let epsilon = 10_f64.powf(request.number("epsilon", -16.0..=0.0)?);
    let value = |x| Some(function.of(&[Scalar::new(x)]).ok()?.value());
    let autodiff = |x| {
        let x = [Scalar::new(x)];
        Some(function.of(&x).ok()?.backward().of(&x[0]))
    };
    let difference = |x, step| {
        let f = |point: &[f64]| value(point[0]).unwrap_or(f64::NAN);
        value(x - step).and(value(x)).and(value(x + step))?;
        Some(central_difference(f, &[x], 0, step))
    };
    if sheet.is_for_facts {
        for x in [at]
            .into_iter()
            .chain(xs())
            .filter(|&x| function.is_tame(&[x]))
        {
            sheet.fact(format!("the value at x = {x}"), value(x));
            sheet.fact(format!("the derivative at x = {x}"), autodiff(x));
            // With a tiny step it is mostly rounding, which differs between right solutions.
            let name = format!("the central difference at x = {x}, with a step of 0.01,");
            sheet.fact(name, difference(x, 0.01));
        }
    }

    let mut remarks = Vec::new();
    let mut plot = |name, curve: Curve| {
        let (points, left_out) = without_poles(curve);
        remarks.extend(left_out.map(|words| format!("Of the {name}, {words}.")));
        points
    };
    let values = plot("function", &value);
    let slopes = plot("autodiff", &autodiff);
    let estimates = plot("central difference", &|x| difference(x, epsilon));
    let [y, slope, estimate] =
        [value(at), autodiff(at), difference(at, epsilon)].map(|it| it.unwrap_or(f64::NAN));
    // The tangent stays inside the chart that the function needs.
    let height = values
        .iter()
        .map(|point| 1.5 * point.1.abs())
        .fold(0.0, f64::max);
    let tangent = xs().filter(|x| (x - at).abs() <= 1.0);
    let tangent = tangent.map(|x| (x, y + slope * (x - at)));
    let chart = |label| {
        let x_axis = [(-REACH, 0.0), (REACH, 0.0)];
        Chart::new("", "x", label).size(340, 260).guide(x_axis)
    };
    let first = chart("value").line("function", values);
    let first = first.dashed("tangent", tangent.filter(|point| point.1.abs() <= height));
    sheet.picture("The function", first.mark("", (at, y)).draw());
    let second = chart("derivative").line("autodiff", slopes);
    let second = second.dashed("central difference", estimates);
    sheet.picture("Its derivative", second.draw());

    if let Err(reason) = function.of(&[Scalar::new(at)]) {
        remarks.insert(0, format!("At x = {at}, {reason}."));
    } else {
        let head = row![
            "Value",
            "Autodiff",
            "Central difference",
            "They differ by",
            "With a step of"
        ];
        let numbers = [y, slope, estimate, (slope - estimate).abs(), epsilon].map(short);
        sheet.table(&format!("At x = {at}"), vec![head, numbers.into()]);
    }
    if !remarks.is_empty() {
        sheet.note(remarks.join(" "));
    }
    Ok(())
}

fn xs() -> impl Iterator<Item = f64> {
    (-POINTS..=POINTS).map(|i| REACH * f64::from(i) / f64::from(POINTS))
}

/// A curve's points, with a gap where a pole would flatten the rest, and what that leaves out.
fn without_poles(curve: Curve) -> (Vec<(f64, f64)>, Option<String>) {
    let all = Vec::from_iter(xs().map(|x| (x, curve(x))));
    let finite = all.iter().filter_map(|&(x, y)| Some((y?.abs(), x)));
    let mut sizes = Vec::from_iter(finite.filter(|it| it.0.is_finite()));
    sizes.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Between the points, a pole goes on rising, and a peak does not.
    let has_pole = sizes.last().is_some_and(|&(top, x)| {
        let near =
            (-9..=9).filter_map(|i| curve(x + 0.1 * f64::from(i) * REACH / f64::from(POINTS)));
        near.map(f64::abs).any(|size| size > 4.0 * top)
    });
    let usual = sizes.get(sizes.len() * 19 / 20).filter(|_| has_pole);
    let most = usual.map_or(f64::MAX, |it| 5.0 * it.0).min(1e300);
    let is_shown = |y: &f64| y.abs() <= most;

    let defined = all.iter().filter_map(|&(x, y)| Some((x, y?)));
    let left_out = Vec::from_iter(defined.filter(|(_, y)| !is_shown(y)));
    let worst = (left_out.iter()).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
    let words = worst.map(|&(x, y)| match (left_out.len(), brief(y)) {
        (1, y) => format!("one point is off the chart: {y} at x = {x}"),
        (count, y) => format!("{count} points are off the chart, such as {y} at x = {x}"),
    });
    let shown = |&(x, y): &(f64, Option<f64>)| (x, y.filter(is_shown).unwrap_or(f64::NAN));
    (all.iter().map(shown).collect(), words)
}
