//! Drawing positions at random.

use rand::distr::{Distribution, Uniform};
use rand::seq::SliceRandom;

use crate::profile;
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
        let (_name, shape) = (profile::operation("multinomial"), self.shape());
        let Some((&classes @ 1.., rows)) = shape.split_last() else {
            panic!("cannot draw from {shape:?}: it needs a last axis that is not empty");
        };
        let result = to_shape("draw", [rows, &[count]].concat());
        self.check_room("draw from", &result, DType::I64);
        let weights = self
            .detach()
            .to_device(self.device.host())
            .to_dtype(DType::F64);
        let is_sound = weights.size() == 0 || weights.amin(..).item() >= 0.0;
        let (totals, mut draws) = (weights.cumsum(-1).contiguous().to_data::<f64>(), Vec::new());
        for row in totals.as_slice().expect("it is contiguous").chunks(classes) {
            let Some(range) = Uniform::new(0.0, row[classes - 1])
                .ok()
                .filter(|_| is_sound)
            else {
                panic!(
                    "cannot draw from {shape:?}: a row's weights must be finite, none negative, \
                     and not all 0. For logits, take their `softmax` first"
                );
            };
            draws.extend((0..count).map(|_| {
                let point = with_generator(|generator| range.sample(generator));
                row[..classes - 1].partition_point(|&total| total <= point) as i64
            }));
        }
        Tensor::from_vec(draws, &result[..]).to_device(self.device)
    }
}
