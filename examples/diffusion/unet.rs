//! A small U-Net (Ronneberger and others, 2015) that is told the noise level and the class.

use matchstick::prelude::*;

/// The size of the vector that carries those two to every block.
const CONDITION: usize = 64;
const GROUPS: usize = 4;

fn conv(inputs: usize, outputs: usize, stride: usize) -> Conv2d {
    let options = ConvOptions::new().padding(1).stride(stride);
    Conv2d::with_options(inputs, outputs, 3, options)
}

define_module! {
    /// Two convolutions with a skip connection. Between them, the condition scales and shifts each channel.
    struct Block {
        first: Sequential,
        modulation: Linear,
        second: Conv2d,
    }
}

impl Block {
    fn new(channels: usize) -> Self {
        let first = Sequential::new()
            .then(Silu)
            .then(conv(channels, channels, 1));
        Self {
            first: first.then(GroupNorm::new(GROUPS, channels)),
            modulation: Linear::new(CONDITION, 2 * channels),
            second: conv(channels, channels, 1),
        }
    }

    fn forward(&self, x: &Tensor, condition: &Tensor) -> Tensor {
        let modulation = self.modulation.forward(condition);
        let [scale, shift] = modulation.reshape((x.shape()[0], -1, 1, 1)).chunk(1);
        let inner = self.first.forward(x) * (scale + 1) + shift;
        x + self.second.forward(&inner.silu())
    }
}

define_module! {
    /// Maps `[batch, 1, height, width]` to the same shape. Each side is a multiple of 4.
    pub struct UNet {
        time: Linear,
        class: Embedding,
        stem: Conv2d,
        /// Each level's block, and the convolution that then halves the image.
        down: [(Block, Conv2d); 2],
        middle: [Block; 2],
        /// The transposed convolution that doubles the image again, and the block after it.
        up: [(ConvTranspose2d, Block); 2],
        head: Conv2d,
    }
}

impl UNet {
    pub fn new(width: usize, classes: usize) -> Self {
        let doubling = ConvOptions::new().stride(2);
        let up = |channels| ConvTranspose2d::with_options(2 * channels, channels, 2, doubling);
        Self {
            time: Linear::new(CONDITION, CONDITION),
            class: Embedding::new(classes, CONDITION),
            stem: conv(1, width, 1),
            down: [width, 2 * width].map(|it| (Block::new(it), conv(it, 2 * it, 2))),
            middle: [4 * width; 2].map(Block::new),
            up: [2 * width, width].map(|it| (up(it), Block::new(it))),
            head: conv(width, 1, 1),
        }
    }

    /// `times` is `[batch]`, from 0 for a clean image to 1 for pure noise.
    pub fn forward(&self, images: &Tensor, times: &Tensor, labels: &Tensor) -> Tensor {
        let angles = times.unsqueeze(1) * Tensor::linspace(0.0, 4.0, CONDITION / 2).exp();
        let waves = Tensor::cat(&[angles.sin(), angles.cos()], 1);
        let condition = (self.time.forward(&waves) + self.class.forward(labels)).silu();

        let (mut x, mut skips) = (self.stem.forward(images), Vec::new());
        for (block, halve) in &self.down {
            x = block.forward(&x, &condition);
            skips.push(x.clone());
            x = halve.forward(&x);
        }
        for block in &self.middle {
            x = block.forward(&x, &condition);
        }
        for ((double, block), skip) in self.up.iter().zip(skips.iter().rev()) {
            x = block.forward(&(double.forward(&x) + skip), &condition);
        }
        self.head.forward(&x)
    }
}
