//! A misuse panics with a message that names it, at the caller's own line.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use matchstick::prelude::*;
use matchstick::tensor::transforms::{hessian, jacobian, jvp, vjp};
use matchstick::tensor_data::strides_from_shape;

use crate::DEVICES;

/// The message of the panic in `work`, and its file and line.
pub fn refusal<R>(work: impl FnOnce() -> R) -> (String, String, u32) {
    thread_local!(static PLACE: RefCell<(String, u32)> = RefCell::default());
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let place = info.location().expect("a panic has a location");
            PLACE.set((place.file().to_owned(), place.line()));
            usual(info);
        }));
    });
    let payload = panic::catch_unwind(AssertUnwindSafe(work))
        .err()
        .expect("it should be refused");
    let message = match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().unwrap().to_string(),
    };
    let (file, line) = PLACE.take();
    (message, file, line)
}

/// Asserts that each call panics in this file, with a message that starts "cannot" and holds the text.
macro_rules! refused {
    ($($call:expr => $text:expr;)*) => {$(
        let (message, file, line) = refusal(|| $call);
        let call = stringify!($call);
        assert!(message.starts_with("cannot ") && message.contains($text), "{call}: {message}");
        assert_eq!(file, file!(), "{call} is blamed on line {line}");
    )*};
}

#[test]
fn wrong_shapes() {
    let (x, y) = (Tensor::ones([2, 3]), Tensor::ones([2]));
    refused! {
        &x + &y => "cannot add [2, 3] and [2]: the shapes do not broadcast";
        x.matmul(&x) => "cannot multiply [2, 3] by [2, 3]: the inner sizes 3 and 2 differ";
        x.matmul(&Tensor::new(1.0)) => "each needs an axis";
        Tensor::ones([2, 1, 1]).matmul(&Tensor::ones([3, 1, 1])) => "batch axes do not broadcast";
        x.lt(&y) => "compare [2, 3] and [2]";
        x.gt(&y) => "compare [2, 3] and [2]";
        x.masked_fill(&y.gt(0.0), 0.0) => "[2] and [2, 3]";
        x.reshape([4]) => "shape [4] does not hold exactly 6 elements";
        x.reshape([-1, -1]) => "no one size fits";
        x.expand([3, 3]) => "[2, 3] does not expand to [3, 3]";
        x.repeat([2]) => "each axis needs a count";
        x.pad(&[(-2, -2)]) => "too short";
        x.item() => "it has 6 elements";
        y.tril(0) => "two axes";
        x.chunk::<2>(1) => "axis 1 of [2, 3] into 2 equal parts";
        Tensor::new(1.0).unbind(0) => "needs an axis";
        Tensor::ones([2, 0]).multinomial(1) => "not empty";
        (-&x).multinomial(1) => "none negative";
        (&x / 0).multinomial(1) => "must be finite";
        Tensor::cat(&[&x, &y], 0) => "join [2, 3] and [2]";
        Tensor::stack(&[&x, &y], 0) => "stack [2, 3] and [2]";
        Tensor::cat(&[] as &[Tensor], 0) => "empty list";
        Tensor::zeros([2, -1]) => "negative";
        Tensor::zeros([1; 33]) => "the limit is 32";
        Tensor::from_vec(vec![1_u8], [2]) => "exactly 1 elements";
        Tensor::randint(1..1, [2]) => "empty";
        Tensor::zeros([2, 0]).amax(1) => "no elements";
    }
}

#[test]
fn wrong_axes_and_positions() {
    let x = Tensor::ones([2, 3]);
    refused! {
        x.sum(2) => "cannot sum [2, 3]: it has no axis 2";
        x.mean([1, -1]) => "axis 1 is named twice";
        x.softmax(-3) => "no axis -3";
        x.argmax(i64::MIN) => "no axis";
        x.flip([2]) => "no axis 2";
        x.permute([0]) => "each of 2 axes";
        x.unsqueeze(3) => "no axis 3";
        x.select(1, -4) => "no position -4";
        x.narrow(1, 2, usize::MAX) => "not inside an axis of size 3";
        x.slice(0, 0, 2, 0) => "at least 1";
        x.index_select(0, &Tensor::arange(1..3)) => "axis 0 has no position 2";
        x.gather(1, &Tensor::arange(-1..1).reshape([2, 1])) => "axis 1 has no position -1";
        x.gather(1, &Tensor::arange(0..2)) => "as many axes";
    }
}

#[test]
fn wrong_types_and_devices() {
    let (x, labels) = (Tensor::ones([2]), Tensor::arange(0..2));
    refused! {
        &x * x.to_dtype(DType::F64) => "f32 and f64: convert one with `to_dtype`";
        &x - x.to_device(Device::Naive) => "on cpu and naive: move one with `to_device`";
        x.gather(0, &labels.to_device(Device::Naive)) => "to_device";
        x.gather(0, &x) => "use i64";
        x.if_else(1.0, 0.0) => "must be of bool";
        -x.gt(0.0) => "negate a tensor of bool";
        labels.mean_all() => "to_dtype";
        labels.clone().requires_grad() => "tensor of i64";
        Parameter::new(labels.clone()) => "tensor of i64";
    }
}

#[test]
fn wrong_training() {
    let x = Tensor::ones([2, 3]).requires_grad();
    let model = Sequential::new().then(Flatten).then(Linear::new(4, 1));
    refused! {
        x.backward() => "reduce it to one element";
        x.detach().sum_all().backward() => "not tracked";
        x.backward_from(&Tensor::ones([3])) => "from a gradient of f32 [3]";
        x.sum_all().backward()[&x.exp()].clone() => "not a leaf";
        x.sum_all().backward()[&x.detach()].clone() => "not tracked";
        x.sum_all().backward()[&x.detach().requires_grad()].clone() => "does not depend on it";
        x.gradient_for(&x.detach()) => "not tracked";
        mse_loss(&Tensor::ones([2, 1]), &Tensor::ones([2])) => "[2, 1] against [2]";
        bce_with_logits(&x, &Tensor::ones([3])) => "[2, 3] against [3]";
        cross_entropy(&x, &Tensor::ones([2])) => "i64 labels of [2]";
        cross_entropy(&x, &Tensor::arange(2..4)) => "label's class in [2, 3]: axis 1 has no position 3";
        Sgd::new(model.parameters(), f64::NAN) => "learning rate";
    }
}

/// Blaming the caller of `forward` would hide which of a layer's lines is at fault.
#[test]
fn a_mistake_in_a_layer_is_blamed_on_the_line_inside_it() {
    struct Square;
    impl Module<Tensor> for Square {}
    impl Layer for Square {
        fn forward(&self, x: &Tensor) -> Tensor {
            x.matmul(x)
        }
    }
    let product_line = line!() - 3;
    let x = Tensor::ones([2, 3]);
    let (_, file, line) = refusal(|| Sequential::new().then(Square).forward(&x));
    assert_eq!((&file[..], line), (file!(), product_line));
}

#[test]
fn a_wrong_input_to_a_given_layer_is_blamed_on_the_caller() {
    let x = Tensor::ones([2, 3]);
    refused! {
        Linear::new(4, 1).forward(&x) => "layer of 4 inputs and 1 outputs to [2, 3]";
        Projection::new(3, 1).forward(&x.to_dtype(DType::F64)) => "the model's `set_dtype`";
        Embedding::new(2, 5).forward(&Tensor::arange(0..3)) => "no position 2";
        Conv2d::new(1, 1, 3).forward(&x) => "[2, 3]";
        Lstm::new(3, 2).forward(&x.unsqueeze(0).to_dtype(DType::F64)) => "the model's `set_dtype`";
        Gru::new(3, 2).forward(&x.unsqueeze(0).to_device(Device::Naive)) => "`to_device`";
        LayerNorm::new(4).forward(&x) => "[2, 3]";
        BatchNorm::new(4).forward(&x) => "[2, 3]";
    }
}

#[test]
fn a_model_that_is_converted_after_its_optimiser_is_made() {
    let model = Linear::new(1, 1);
    let adam = &mut Adam::new(model.parameters(), 0.1);
    let sgd = &mut Sgd::new(model.parameters(), 0.1).momentum(0.9);
    model.set_dtype(DType::F64);
    for optimizer in [adam as &mut dyn Optimizer, sgd] {
        let (message, ..) = refusal(|| optimizer.step(&model.bias.value().backward()));
        assert!(message.contains("after `set_dtype`"), "{message}");
    }
}

#[test]
fn sizes_that_overflow() {
    let tall = Tensor::ones([1, 1]).expand([1_usize << 40, 1]);
    refused! {
        Tensor::ones([1]).expand([usize::MAX]) => "too many elements";
        &tall + tall.transpose(0, 1) => "too many elements";
        tall.matmul(&tall.transpose(0, 1)) => "too many elements";
        tall.repeat([1_usize << 40, 1]) => "too many elements";
        Tensor::zeros([0]).pad(&[(isize::MAX, isize::MAX)]) => "too many elements";
        Tensor::arange(i64::MIN..i64::MAX) => "too many elements";
        strides_from_shape(&[1 << 40; 3]) => "too many elements";
    }
}

#[test]
fn results_too_large_for_memory() {
    const HUGE: usize = 1 << 56;
    const MEMORY: &str = "not enough memory";
    refused! {
        Tensor::zeros(HUGE) => MEMORY;
        Tensor::rand(HUGE) => MEMORY;
        Tensor::randn(HUGE) => MEMORY;
        Tensor::randint(0..2, HUGE) => MEMORY;
    }
    for device in DEVICES {
        let small = Tensor::ones([1, 2]).to_device(device);
        let (x, empty) = (
            small.expand([HUGE, 2]),
            small.narrow(1, 0, 0).expand([HUGE, 0]),
        );
        let index = small.to_dtype(DType::I64).expand([HUGE, 2]);
        refused! {
            x.exp() => MEMORY;
            x.gelu() => MEMORY;
            index.abs() => MEMORY;
            &x + 1.0 => MEMORY;
            x.clamp(0.0, 1.0) => MEMORY;
            small.gt(0.0).if_else(&x, 0.0) => MEMORY;
            x.to_dtype(DType::U8) => MEMORY;
            x.to_vec::<f32>() => MEMORY;
            x.to_data::<f32>().to_ndarray() => MEMORY;
            x.reshape(-1) => MEMORY;
            x.sum(1) => MEMORY;
            empty.sum(1) => MEMORY;
            x.softmax(1) => MEMORY;
            x.logsumexp(1) => MEMORY;
            x.argmax(1) => MEMORY;
            x.cumsum(0) => MEMORY;
            x.prod(0) => MEMORY;
            x.matmul(&small.transpose(0, 1)) => MEMORY;
            x.gather(1, &index) => MEMORY;
            x.flip(0) => MEMORY;
            x.tril(0) => MEMORY;
            x.cumprod(0) => MEMORY;
            mse_loss(&x, &x) => MEMORY;
            small.repeat([HUGE, 1]) => MEMORY;
            small.pad(&[(0, HUGE as isize)]) => MEMORY;
            Tensor::cat(&[&x, &x], 0) => MEMORY;
        }
    }
}

#[test]
fn networks_that_do_not_fit() {
    let (images, kernels) = (Tensor::ones([2, 4, 5, 5]), Tensor::ones([6, 4, 3, 3]));
    let (plain, four, rows) = (ConvOptions::new(), Tensor::ones(4), Tensor::ones([3, 4]));
    refused! {
        images.conv2d(&kernels, plain.groups(2)) => "takes 8 channels, and the input has 4";
        images.conv2d(&kernels, plain.groups(4)) => "6 outputs do not split into 4 groups";
        images.conv2d(&kernels, plain.stride(0)) => "at least 1";
        images.conv2d(&kernels, plain.dilation(3)) => "larger than the padded input";
        images.conv2d(&kernels, plain.dilation(usize::MAX)) => "larger than the padded input";
        images.conv2d(&kernels, plain.padding(usize::MAX)) => "too many elements";
        images.conv2d(&kernels, plain.padding(1 << 24)) => "memory";
        images.conv1d(&kernels, ConvOptions::new()) => "each needs 3 axes";
        images.max_pool2d(6, 1, 0) => "larger than the padded input";
        images.max_pool2d(usize::MAX, 1, usize::MAX / 2) => "pool";
        images.avg_pool2d(2, 1, 2) => "at most half the window";
        images.avg_pool2d(0, 1, 0) => "at least 1";
        images.layer_norm(&four, &four, 1e-5) => "the shape of its last axes";
        rows.narrow(0, 0, 1).batch_norm(&four, &four, 1e-5) => "more than one value";
        rows.embedding(&Tensor::arange(0..4)) => "3";
        rows.attention(&images, &images, Mask::None) => "the last equal";
        rows.attention(&rows, &images, Mask::None) => "each key needs a row of values";
        Conv2d::with_options(3, 4, 1, plain.groups(2)) => "into 2 groups";
        MultiheadAttention::new(10, 3, Mask::None) => "among 3 heads";
        Dropout::new(f64::NAN) => "from 0 to 1";
        Adam::new([Parameter::new(four.clone())], 0.1).betas(0.9, 1.0) => "below 1";
    }
}

#[test]
fn derived_operations_that_do_not_fit() {
    let (x, ids) = (Tensor::ones([2, 3]), Tensor::arange(0..2));
    let (steps, weight) = (Tensor::ones([2, 5, 4]), Parameter::new(x.clone()));
    let attention = MultiheadAttention::new(4, 2, Mask::None);
    let group = || ParameterGroup::new([weight.clone()]).learning_rate(0.1);
    refused! {
        x.i((0, 0, 0)) => "3 axes of [2, 3]";
        x.i((.., 3)) => "axis 1 has no position 3";
        !&ids => "`!` to a tensor of i64";
        x.gt(0) & &x => "`&` to a tensor of f32";
        &ids + u64::MAX => "does not fit in an i64";
        Tensor::from_vec(vec![u64::MAX], 1) => "does not fit in an i64";
        ids.remainder(0) => "a divisor is 0";
        ids.one_hot(1) => "no position 1";
        x.split([1, 1], 1) => "must add up";
        x.split([2], 1) => "must add up";
        x.split(0, 1) => "must add up";
        x.topk(4, 1) => "too few";
        x.scatter(0, &ids, 1.0) => "by an index of [2]";
        x.scatter_add(0, &ids.unsqueeze(0), ids.unsqueeze(0)) => "i64 into f32";
        x.repeat_interleave(1 << 56, 0) => "memory";
        x.interpolate(2, Interpolation::Nearest) => "3 or 4 axes";
        steps.interpolate(1 << 28, Interpolation::Bilinear) => "memory";
        Tensor::einsum("ij,jk", &[&x, &x]) => "j is both 3 and 2 long";
        x.attention(&x, &x, &ids) => "as `ne(0)` gives";
        x.attention(&x, &x, &x) => "broadcast to the scores, [2, 2]";
        attention.attend(&steps, &steps, &x, None) => "values of [2, 3]";
        attention.attend(&steps, &steps, &steps, Some(&x)) => "it must be [2, 5]";
        Lstm::new(3, 2).forward(&steps) => "[batch, steps, 3]";
        Gru::new(4, 2).forward_from(&steps, Some(x.clone())) => "it must be [1, 2, 2]";
        GroupNorm::new(2, 3) => "into 2 groups";
        ConvTranspose2d::new(3, 1, 1).forward(&steps) => "takes 3 channels, and the input has 2";
        CrossEntropyLoss::new().weight(&ids).forward(&x, &ids) => "weight 3 classes by [2]";
        Sgd::new([weight.clone()], 0.1).group(group()).group(group()) => "in two groups";
        Sgd::new([weight.clone()], 0.0).group(group()) => "whose own is 0";
        hessian(Tensor::exp, &x) => "a result of [2, 3]";
        jacobian(|x| x.argmax(0), &x) => "holds i64";
        vjp(|x| x.sum(0), &x, &x) => "it must be f32 [3]";
        jvp(Tensor::exp, &x, &steps) => "it must be f32 [2, 3]";
    }
}
