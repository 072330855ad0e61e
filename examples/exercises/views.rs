//! A slice, a moving average and some reshapes, all from strides.

use anyhow::Result;
use matchstick::exercises::views::{is_dense, reshape_strides, sliding_windows, stepped_slice};
use matchstick::random::permutation;
use matchstick::tensor_data::TensorData;
use matchstick::viz::{self, Chart, Svg};

use crate::common::Common;

const WINDOW: usize = 9;

pub fn run(common: &Common) -> Result<String> {
    let matrix = TensorData::new(('a'..='l').collect(), [3, 4])?;
    let odd_columns = stepped_slice(&matrix, 1, 1, 4, 2);
    let windows = sliding_windows(&TensorData::new(('a'..='i').collect(), [9])?, 0, 3, 2);
    let mut pictures = Vec::new();
    for (caption, view) in [
        ("Every second column, from column 1", &odd_columns),
        ("Windows of 3, every 2", &windows),
    ] {
        println!(
            "{caption}: strides {:?}, offset {}\n{view}\n",
            view.strides(),
            view.offset()
        );
        pictures.push((caption, viz::strides(view, None)));
    }
    common.save("views", &Svg::column(pictures))?;

    let (stored, viewed) = moving_average(common)?;
    let copies = reshapes(&[
        ("matrix", matrix.clone()),
        ("transposed", matrix.permute(&[1, 0])?),
        ("odd columns", odd_columns),
        ("first 2 columns", stepped_slice(&matrix, 1, 0, 2, 1)),
    ]);
    Ok(format!("stored={stored} viewed={viewed} copies={copies}"))
}

/// Smooths a noisy wave. Returns how many numbers its windows store, and how many they show.
fn moving_average(common: &Common) -> Result<(usize, usize)> {
    let noise = permutation(120)
        .into_iter()
        .map(|rank| rank as f64 / 120.0 - 0.5);
    let wave = (0..)
        .zip(noise)
        .map(|(time, noise)| (f64::from(time) / 10.0).sin() + noise);
    let signal = TensorData::new(wave.collect(), [120])?;
    let windows = sliding_windows(&signal, 0, WINDOW, 1);

    let elements = windows.to_vec();
    let means = elements
        .chunks(WINDOW)
        .map(|window| window.iter().sum::<f64>() / WINDOW as f64);
    let times_from = |first: usize| (first..).map(|time| time as f64);
    let chart = Chart::new("A moving average", "time", "value")
        .steps("signal", times_from(0).zip(signal.to_vec()))
        .line(
            &format!("mean of a window of {WINDOW}"),
            times_from(WINDOW / 2).zip(means),
        );
    common.save("moving-average", &chart.draw())?;

    let (stored, viewed) = (windows.storage().len(), windows.size());
    println!("A moving average reads {viewed} numbers through windows on a storage of {stored}.\n");
    Ok((stored, viewed))
}

/// Prints a table of reshapes, and returns how many of them need a copy.
fn reshapes(views: &[(&str, TensorData<char>)]) -> usize {
    let mut copies = 0;
    println!(
        "{:<16} {:<7} {:<8} {:<6} reshaped",
        "view", "shape", "strides", "dense"
    );
    for (name, view) in views {
        let (shape, strides) = (view.shape(), view.strides());
        let dense = is_dense(shape, strides);
        for new_shape in [vec![view.size()], vec![2, view.size() / 6, 3]] {
            let new_strides = reshape_strides(shape, strides, &new_shape);
            copies += usize::from(new_strides.is_none());
            let verdict =
                new_strides.map_or("needs a copy".into(), |new| format!("has strides {new:?}"));
            let [shape, strides] = [shape, strides].map(|sizes| format!("{sizes:?}"));
            println!("{name:<16} {shape:<7} {strides:<8} {dense:<6} {new_shape:?} {verdict}");
        }
    }
    println!();
    copies
}
