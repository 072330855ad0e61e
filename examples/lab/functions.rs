//! A function of one number, and its derivative found in two ways.

use anyhow::Result;
use matchstick::scalar::{Scalar, central_difference};
use matchstick::viz::Chart;

use crate::expression::{Expression, SCALAR_FUNCTIONS};
use crate::request::Request;
use crate::sheet::{Sheet, brief, row, short};

/// The charts reach this far from 0 along x.
const REACH: f64 = 4.0;

type Points = Vec<(f64, f64)>;

pub fn draw(request: &Request, sheet: &mut Sheet) -> Result<()> {
    let function = Expression::read(request.text("function"), &["x"], SCALAR_FUNCTIONS)?;
    let at = request.number("x", -REACH..=REACH)?;
    let epsilon = 10_f64.powf(request.number("epsilon", -16.0..=0.0)?);
    let of = |x: f64| {
        let x = [Scalar::new(x)];
        function.of(&x).map(|y| (y, x))
    };
    let value = |x| of(x).map_or(f64::NAN, |(y, _)| y.value());
    let autodiff = |x| of(x).map_or(f64::NAN, |(y, [x])| y.backward().of(&x));
    let difference = |x, step| central_difference(|point| value(point[0]), &[x], 0, step);
    let xs = (-100..=100).map(|i| REACH * f64::from(i) / 100.0);
    let domain = Vec::from_iter(xs.clone().map(|x| of(x).is_ok()));
    let points = |f: &dyn Fn(f64) -> f64| Points::from_iter(xs.clone().map(|x| (x, f(x))));
    for x in [at].into_iter().chain(xs.clone()) {
        if sheet.is_for_facts {
            sheet.fact(format!("the value at x = {x}"), value(x));
            sheet.fact(format!("the derivative at x = {x}"), autodiff(x));
            // With a tiny step it is mostly rounding, which differs between right solutions.
            let name = format!("the central difference at x = {x}, with a step of 0.01,");
            sheet.fact(name, difference(x, 0.01));
        }
    }

    let (y, slope, estimate) = (value(at), autodiff(at), difference(at, epsilon));
    let mut curves = [&value as &dyn Fn(f64) -> f64, &autodiff, &|x| {
        difference(x, epsilon)
    }]
    .map(points);
    let names = ["function", "autodiff", "central difference"];
    let remarks = names.iter().zip(&mut curves);
    let remarks = Vec::from_iter(remarks.filter_map(|(name, curve)| {
        let left_out = leave_out_poles(curve, &domain)?;
        Some(format!("Of the {name}, {left_out}."))
    }));
    let [values, slopes, estimates] = curves;
    let is_drawn = |y: f64| values.iter().any(|point| point.1.abs() >= y.abs() / 2.0);
    let tangent = points(&|x| match (x - at).abs() <= 1.0 && is_drawn(y) {
        true => y + slope * (x - at),
        false => f64::NAN,
    });
    // The guide holds the x axis still, wherever the function is defined.
    let level = |curve: &Points| {
        let y = curve.iter().map(|it| it.1).fold(f64::NAN, f64::min);
        [-REACH, REACH].map(|x| (x, if y.is_nan() { 0.0 } else { y.max(0.0) }))
    };
    let chart = |label, curve| {
        Chart::new("", "x", label)
            .size(340, 260)
            .guide(level(curve))
    };
    let first = chart("value", &values).line(names[0], values.clone());
    let first = first.dashed("tangent", tangent).mark("", (at, y));
    sheet.picture("The function", first.draw());
    let second = chart("derivative", &slopes).line(names[1], slopes.clone());
    sheet.picture("Its derivative", second.dashed(names[2], estimates).draw());

    match of(at) {
        Err(reason) => sheet.note(format!("At x = {at}, {reason}.")),
        Ok(_) => {
            let head = row![
                "Value",
                "Autodiff",
                "Central difference",
                "They differ by",
                "With a step of"
            ];
            let numbers = [y, slope, estimate, (slope - estimate).abs(), epsilon];
            sheet.table(
                &format!("At x = {at}"),
                vec![head, numbers.map(short).into()],
            );
        }
    }
    if !remarks.is_empty() {
        sheet.note(remarks.join(" "));
    }
    Ok(())
}

/// Takes out the few points that would flatten all the rest, and says what the chart then lacks of
/// the function's `domain`.
fn leave_out_poles(curve: &mut Points, domain: &[bool]) -> Option<String> {
    let mut sizes = Vec::from_iter(curve.iter().map(|it| it.1.abs()).filter(|y| y.is_finite()));
    sizes.sort_by(f64::total_cmp);
    let usual = sizes.get(sizes.len() * 19 / 20).filter(|&&y| y > 0.0);
    let most = usual.map_or(1e300, |y| (5.0 * y).min(1e300));
    let mut left_out = Vec::new();
    for ((x, y), _) in curve.iter_mut().zip(domain).filter(|it| *it.1) {
        if !(0.0..=most).contains(&y.abs()) {
            left_out.push((*x, std::mem::replace(y, f64::NAN)));
        }
    }
    let &(x, y) = (left_out.iter()).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
    let (count, y) = (left_out.len(), brief(y));
    Some(match count {
        1 => format!("one point is off the chart: {y} at x = {x}"),
        _ => format!("{count} points are off the chart, such as {y} at x = {x}"),
    })
}
