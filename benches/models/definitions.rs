//! Six whole models, written as a user would. `../pytorch_models.py` defines the same for PyTorch.
//!
//! A step is a forward pass, a backward pass and an update by AdamW.

use std::hint::black_box;

use matchstick::prelude::*;

use crate::workload::{Definition, Workload};

pub const MODELS: [Definition; 6] = [
    ("resnet18_step", |s| {
        let batch = s.batch(8);
        step(
            resnet18(),
            Tensor::randn([batch, 3, s.of(128), s.of(128)]),
            Tensor::randint(0..100, batch),
        )
    }),
    ("mobile_step", |s| {
        let batch = s.batch(8);
        step(
            mobile(),
            Tensor::randn([batch, 3, s.of(64), s.of(64)]),
            Tensor::randint(0..100, batch),
        )
    }),
    ("unet_step", |s| {
        let shape = [s.batch(8), 3, 4 * s.of(8), 4 * s.of(8)];
        step(unet(), Tensor::randn(shape), Tensor::randn(shape))
    }),
    ("lstm_step", |s| {
        let ids = || Tensor::randint(0..65, [s.batch(32), s.of(64)]);
        step(lstm(), ids(), ids().flatten(0))
    }),
    ("llama_step", |s| {
        let ids = || Tensor::randint(0..8192, [s.batch(4), s.of(256)]);
        step(llama(s.of(256)), ids(), ids().flatten(0))
    }),
    ("encoder_forward", |s| {
        encoder_forward(s.batch(16), s.of(128))
    }),
];

fn step(model: Sequential, x: Tensor, target: Tensor) -> Workload {
    let loss = if target.dtype().is_float() {
        mse_loss
    } else {
        cross_entropy
    };
    let mut optimizer = AdamW::new(model.parameters(), 1e-3);
    Box::new(move || {
        let grads = loss(&model.forward(&x), &target).backward();
        optimizer.step(&grads);
    })
}

define_module! {
    /// The sum of two branches.
    struct Sum {
        skip: Box<dyn Layer>,
        body: Sequential,
    }
}

impl Layer for Sum {
    fn forward(&self, x: &Tensor) -> Tensor {
        self.skip.forward(x) + self.body.forward(x)
    }
}

fn residual(body: Sequential) -> Sum {
    Sum {
        skip: Box::new(Identity),
        body,
    }
}

fn conv(inputs: usize, outputs: usize, kernel: usize, options: ConvOptions<2>) -> Conv2d {
    Conv2d::with_options(inputs, outputs, kernel, options.padding(kernel / 2))
}

fn normed(
    inputs: usize,
    outputs: usize,
    kernel: usize,
    stride: usize,
    groups: usize,
) -> Sequential {
    let options = ConvOptions::new().stride(stride).groups(groups);
    let conv = conv(inputs, outputs, kernel, options).without_bias();
    Sequential::new().then(conv).then(BatchNorm::new(outputs))
}

fn classifying(model: Sequential, channels: usize) -> Sequential {
    let pooled = model.then(AdaptiveAvgPool2d::new(1)).then(Flatten);
    pooled.then(Linear::new(channels, 100))
}

fn resnet18() -> Sequential {
    let mut model = normed(3, 64, 7, 2, 1)
        .then(Relu)
        .then(MaxPool2d::new(3).stride(2).padding(1));
    for pair in [64, 64, 64, 128, 128, 256, 256, 512, 512].windows(2) {
        let (a, b) = (pair[0], pair[1]);
        let mut block = residual(
            normed(a, b, 3, b / a, 1)
                .then(Relu)
                .then(normed(b, b, 3, 1, 1)),
        );
        if a != b {
            block.skip = Box::new(normed(a, b, 1, 2, 1));
        }
        model = model.then(block).then(Relu);
    }
    classifying(model, 512)
}

fn mobile() -> Sequential {
    let mut model = normed(3, 32, 3, 2, 1);
    for _ in 0..4 {
        let wide = normed(32, 128, 1, 1, 1)
            .then(Silu)
            .then(normed(128, 128, 3, 1, 128));
        model = model.then(residual(wide.then(Silu).then(normed(128, 32, 1, 1, 1))));
    }
    classifying(model, 32)
}

fn unet() -> Sequential {
    let (plain, halving) = (ConvOptions::new(), ConvOptions::new().stride(2).padding(1));
    let block = |c: usize| {
        let half = |body: Sequential| {
            body.then(GroupNorm::new(8, c))
                .then(Silu)
                .then(conv(c, c, 3, plain))
        };
        residual(half(half(Sequential::new())))
    };
    let level = |c: usize, inner: Sequential| {
        let down = Sequential::new().then(conv(c, 2 * c, 3, halving));
        residual(
            down.then(inner)
                .then(ConvTranspose2d::with_options(2 * c, c, 4, halving)),
        )
    };
    let lowest = level(64, Sequential::new().then(block(128)));
    let inner = level(
        32,
        Sequential::new()
            .then(block(64))
            .then(lowest)
            .then(block(64)),
    );
    let model = Sequential::new()
        .then(conv(3, 32, 3, plain))
        .then(block(32));
    model
        .then(inner)
        .then(block(32))
        .then(conv(32, 3, 1, plain))
}

define_module! {
    /// Makes a row of each position of each sequence.
    struct Rows {}
}

impl Layer for Rows {
    fn forward(&self, x: &Tensor) -> Tensor {
        x.reshape((-1, x.shape()[2]))
    }
}

fn lstm() -> Sequential {
    let lstm = Lstm::with_options(128, 256, RecurrentOptions::new().layers(2));
    let model = Sequential::new().then(Embedding::new(65, 128)).then(lstm);
    model.then(Linear::new(256, 65)).then(Rows {})
}

define_module! {
    /// Width 256, with 8 query heads and 2 key-value heads of 32.
    struct LlamaBlock {
        norms: Vec<RmsNorm>,
        /// The queries, keys, values and output, and then the gate, up and down.
        linears: Vec<Linear>,
        cos: Tensor,
        sin: Tensor,
    }
}

fn rms_norm() -> RmsNorm {
    let mut norm = RmsNorm::new(256);
    norm.epsilon = 1e-5;
    norm
}

impl LlamaBlock {
    fn new(positions: usize) -> Self {
        let sizes = [
            (256, 256),
            (256, 64),
            (256, 64),
            (256, 256),
            (256, 688),
            (256, 688),
            (688, 256),
        ];
        let rates = Tensor::full((), 1e4).pow(Tensor::arange(0..16) / -16);
        let angles = (Tensor::arange(0..positions as i64).unsqueeze(1) * rates).repeat([1, 2]);
        Self {
            norms: vec![rms_norm(), rms_norm()],
            linears: sizes.map(|(a, b)| Linear::new(a, b).without_bias()).into(),
            cos: angles.cos(),
            sin: angles.sin(),
        }
    }

    fn rotate(&self, x: &Tensor) -> Tensor {
        let turned = Tensor::cat(&[-x.narrow(-1, 16, 16), x.narrow(-1, 0, 16)], -1);
        x * &self.cos + turned * &self.sin
    }
}

impl Layer for LlamaBlock {
    fn forward(&self, x: &Tensor) -> Tensor {
        let linear = |number: usize, x: &Tensor| self.linears[number].forward(x);
        let (h, heads) = (
            self.norms[0].forward(x),
            (x.shape()[0], x.shape()[1], -1, 32),
        );
        let [q, k, v] = [0, 1, 2].map(|i| linear(i, &h).reshape(heads).transpose(1, 2));
        let mixed = self
            .rotate(&q)
            .attention(&self.rotate(&k), &v, Mask::Causal);
        let x = x + linear(3, &mixed.transpose(1, 2).flatten(2));
        let h = self.norms[1].forward(&x);
        x + linear(6, &(linear(4, &h).silu() * linear(5, &h)))
    }
}

fn llama(positions: usize) -> Sequential {
    let mut model = Sequential::new().then(Embedding::new(8192, 256));
    for _ in 0..4 {
        model = model.then(LlamaBlock::new(positions));
    }
    let head = Linear::new(256, 8192).without_bias();
    model.then(rms_norm()).then(head).then(Rows {})
}

/// MiniLM's sizes, on sentences of a little over half the `length` and up, padded to it.
fn encoder_forward(batch: usize, length: usize) -> Workload {
    let layer = |_| {
        let mlp = Sequential::new()
            .then(Linear::new(384, 1536))
            .then(Gelu)
            .then(Linear::new(1536, 384));
        (
            MultiheadAttention::new(384, 12, Mask::None),
            mlp,
            [(); 2].map(|()| LayerNorm::new(384)),
        )
    };
    let (layers, input) = (
        Vec::from_iter((0..6).map(layer)),
        Tensor::randn([batch, length, 384]),
    );
    let lengths = Tensor::arange(0..batch as i64).remainder(16) * 4 + 68;
    let padding = Tensor::arange(0..length as i64).ge(lengths.unsqueeze(1));
    Box::new(move || {
        let mut x = input.clone();
        for (attention, mlp, norms) in &layers {
            no_grad(|| {
                x = norms[0].forward(&(attention.attend(&x, &x, &x, Some(&padding)) + &x));
                x = norms[1].forward(&(mlp.forward(&x) + &x));
            });
        }
        black_box(x);
    })
}
