//! ResNet-18 and ResNet-34 (He and others, 2015), under timm's names for their parameters.

use matchstick::models::ResidualBlock;
use matchstick::prelude::*;

define_module! {
    pub struct ResNet {
        conv1: Conv2d,
        bn1: BatchNorm,
        layer1: Sequential,
        layer2: Sequential,
        layer3: Sequential,
        layer4: Sequential,
        fc: Linear,
    }
}

impl ResNet {
    /// A network with so many `blocks` in each of its stages.
    pub fn new(blocks: [usize; 4], classes: usize) -> Self {
        let stage = |blocks: usize, inputs, outputs, stride| {
            let first = Sequential::new().then(ResidualBlock::new(inputs, outputs, stride));
            (1..blocks).fold(first, |stage, _| {
                stage.then(ResidualBlock::new(outputs, outputs, 1))
            })
        };
        let stem = ConvOptions::new().stride(2).padding(3);
        Self {
            conv1: Conv2d::with_options(3, 64, 7, stem).without_bias(),
            bn1: BatchNorm::new(64),
            layer1: stage(blocks[0], 64, 64, 1),
            layer2: stage(blocks[1], 64, 128, 2),
            layer3: stage(blocks[2], 128, 256, 2),
            layer4: stage(blocks[3], 256, 512, 2),
            fc: Linear::new(512, classes),
        }
    }
}

impl Layer for ResNet {
    fn forward(&self, images: &Tensor) -> Tensor {
        let stem = self.bn1.forward(&self.conv1.forward(images)).relu();
        let mut x = stem.max_pool2d(3, 2, 1);
        for stage in [&self.layer1, &self.layer2, &self.layer3, &self.layer4] {
            x = stage.forward(&x);
        }
        self.fc.forward(&x.adaptive_avg_pool2d(1).flatten(1))
    }
}
