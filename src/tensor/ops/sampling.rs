//! Drawing positions at random.

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::seq::SliceRandom;

use crate::random::with_generator;
use crate::tensor::Tensor;
use crate::tensor::arguments::to_shape;
use crate::tensor_ops::DType;

impl Tensor {
    /// The i64 numbers `0..count` in random order.
    #[track_caller]
    pub fn randperm(count: usize) -> Tensor {
        let mut order = Tensor::from_fn(count, |i| i as i64).to_vec::<i64>();
        with_generator(|generator| order.shuffle(generator));
        Tensor::from_vec(order, count)
    }

    /// `count` positions along the last axis, as i64, each drawn with a probability in proportion to the
    /// element there. The result is `[.., count]`. A position may be drawn more than once.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let weights = Tensor::new([[0., 3., 0.], [0., 0., 1.]]);
    /// assert_eq!(weights.multinomial(2).to_vec::<i64>(), [1, 1, 2, 2]);
    /// ```
    #[track_caller]
    pub fn multinomial(&self, count: usize) -> Tensor {
        let shape = self.shape();
        let Some((&classes @ 1.., rows)) = shape.split_last() else {
            panic!("cannot draw from {shape:?}: it needs a last axis that is not empty");
        };
        let result = to_shape("draw", [rows, &[count]].concat());
        self.check_room("draw from", &result, DType::I64);
        let mut draws = Vec::new();
        let weights = self.detach().contiguous().to_data::<f64>();
        for row in weights
            .as_slice()
            .expect("it is contiguous")
            .chunks(classes)
        {
            let finite = row.iter().sum::<f64>().is_finite();
            let Some(probabilities) = finite.then(|| WeightedIndex::new(row).ok()).flatten() else {
                panic!(
                    "cannot draw from {shape:?}: a row's weights must be finite, none negative, \
                     and not all 0. For logits, take their `softmax` first"
                );
            };
            let draw = |_| with_generator(|generator| probabilities.sample(generator) as i64);
            draws.extend((0..count).map(draw));
        }
        Tensor::from_vec(draws, &result[..]).to_device(self.device)
    }
}
