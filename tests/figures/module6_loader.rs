//! The figures of chapter 6.2.

use matchstick::data::loader::{Loader, LoaderOptions, Pipeline, RandomCrop};
use matchstick::prelude::*;
use matchstick::viz::{self, Svg};

pub fn figures() -> Vec<(&'static str, Svg)> {
    vec![("6-2-crop", crop()), ("6-2-ranks", ranks())]
}

/// The window is found among those that the stage cuts, so the figure cannot disagree with it.
fn crop() -> Svg {
    let image = Tensor::new([[[1., 2., 3.], [4., 5., 6.]]]);
    let crops = |size| {
        let pipeline = Pipeline::from_tensor(&image).then(RandomCrop::new(size, 1));
        let mut loader = Loader::new([pipeline], LoaderOptions::new(1)).unwrap();
        (0..100).map(move |epoch| loader.epoch(epoch).next().unwrap().unwrap()[0].select(0, 0))
    };
    let padded = crops([4, 5]).next().unwrap();
    let wanted = padded.narrow(0, 0, 2).narrow(1, 2, 3).to_vec::<f32>();
    let window = crops([2, 3]).find(|window| window.to_vec::<f32>() == wanted);
    let draw = |x: &Tensor, lit: fn(&[usize]) -> bool| {
        viz::grid(&x.to_data::<f64>(), |at| lit(at).then_some(0))
    };
    Svg::row([
        ("The image", draw(&image.select(0, 0), |_| false)),
        ("Padded by 1", draw(&padded, |at| at[0] < 2 && at[1] >= 2)),
        ("Top 0, left 2", draw(&window.unwrap(), |_| true)),
    ])
}

fn ranks() -> Svg {
    let part = |(rank, ranks)| {
        let options = LoaderOptions::new(4).shuffled().shard(rank, ranks);
        let mut loader = Loader::new([Pipeline::numbers(11)], options).unwrap();
        let step = |(step, batch): (usize, Result<[Tensor; 1], _>)| {
            let samples = batch.unwrap()[0].to_data::<f64>();
            let colour = |at: &[usize]| Some(if ranks == 1 { at[0] / 2 } else { rank });
            (format!("Step {step}"), viz::grid(&samples, colour))
        };
        Svg::column(loader.epoch(0).enumerate().map(step).collect::<Vec<_>>())
    };
    Svg::row([
        ("One process", part((0, 1))),
        ("Rank 0 of 2", part((0, 2))),
        ("Rank 1 of 2", part((1, 2))),
    ])
}
