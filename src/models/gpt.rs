//! A decoder-only transformer: an autoregressive language model, laid out as GPT-2 is (Radford and
//! others, 2019).
//!
//! Each step is made by layers and tensor operations, so gradients flow through it, and it works in
//! the model's element type and on its device.

use crate::define_module;
use crate::nn::{
    Embedding, Field, Layer, LayerNorm, Linear, MultiheadAttention, Projection, cross_entropy,
};
use crate::tensor::{Mask, Tensor};

/// The hyperparameters that fix the shape of a [`Gpt`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GptConfig {
    /// The size of the vocabulary: how many different tokens there are.
    pub vocabulary: usize,
    /// The context length: the most tokens that it can read at once.
    pub context: usize,
    /// d_model: the length of each position's vector in the residual stream.
    pub width: usize,
    /// The heads of each attention layer. They must divide the width.
    pub heads: usize,
    /// How many blocks there are.
    pub layers: usize,
    /// d_ff: the width of each feed-forward network's hidden layer. `None` is four times the width.
    pub hidden: Option<usize>,
    /// What each layer norm adds to the variance.
    pub epsilon: f64,
}

impl GptConfig {
    /// A model that trains in minutes: a context of 64, a width of 128, 4 heads and 4 layers.
    pub fn small(vocabulary: usize) -> Self {
        Self {
            vocabulary,
            context: 64,
            width: 128,
            heads: 4,
            layers: 4,
            hidden: None,
            epsilon: 1e-5,
        }
    }

    fn norm(&self) -> LayerNorm {
        let mut norm = LayerNorm::new(self.width);
        norm.epsilon = self.epsilon;
        norm
    }
}

impl Field for GptConfig {}

define_module! {
    /// A pre-norm transformer block: causal self-attention, and then a feed-forward network.
    #[derive(Debug)]
    #[non_exhaustive]
    pub struct GptBlock {
        /// Comes before `attention`.
        pub norm1: LayerNorm,
        /// Causal self-attention.
        pub attention: MultiheadAttention,
        /// Comes before `up`.
        pub norm2: LayerNorm,
        /// The feed-forward network's first layer, from the width to the hidden size.
        pub up: Linear,
        /// Its second layer, back to the width.
        pub down: Linear,
    }
}

impl GptBlock {
    /// A randomly initialised block.
    #[track_caller]
    pub fn new(config: &GptConfig) -> Self {
        let (width, hidden) = (config.width, config.hidden.unwrap_or(4 * config.width));
        Self {
            norm1: config.norm(),
            attention: MultiheadAttention::new(width, config.heads, Mask::Causal),
            norm2: config.norm(),
            up: Linear::new(width, hidden),
            down: Linear::new(hidden, width),
        }
    }

    /// The feed-forward sublayer, with its residual connection: `x` plus what `norm2`, `up`,
    /// [`gelu_tanh`](Tensor::gelu_tanh) and `down`, in that order, make of it.
    ///
    /// `x` and the result are the residual stream, `[batch, positions, width]`.
    pub fn feed_forward(&self, x: &Tensor) -> Tensor {
        let hidden = self.up.forward(&self.norm2.forward(x)).gelu_tanh();
        x + self.down.forward(&hidden)
    }
}

impl Layer for GptBlock {
    /// Both sublayers. It adds to the residual stream `x` what `norm1` and then `attention` make of
    /// it, and gives that sum to [`feed_forward`](Self::feed_forward).
    fn forward(&self, x: &Tensor) -> Tensor {
        self.feed_forward(&(x + self.attention.forward(&self.norm1.forward(x))))
    }
}

define_module! {
    /// Turns `[batch, positions]` token ids into `[batch, positions, vocabulary]` logits. The softmax
    /// of a position's logits is a probability distribution over the token that follows it.
    #[derive(Debug)]
    #[non_exhaustive]
    pub struct Gpt {
        /// The token embedding: a vector for each token.
        pub token: Embedding,
        /// The positional embedding: a learned vector for each position in the context.
        pub position: Embedding,
        /// The layers, in order.
        pub blocks: Vec<GptBlock>,
        /// Follows the last block.
        pub norm: LayerNorm,
        /// The language-model head, from the width to a logit for each token.
        pub head: Projection,
        config: GptConfig,
    }
}

impl Gpt {
    /// A randomly initialised model, whose head is not tied to its token embedding.
    #[track_caller]
    pub fn new(config: GptConfig) -> Self {
        Self {
            token: Embedding::new(config.vocabulary, config.width).using_lookup(),
            position: Embedding::new(config.context, config.width),
            blocks: (0..config.layers).map(|_| GptBlock::new(&config)).collect(),
            norm: config.norm(),
            head: Projection::new(config.width, config.vocabulary),
            config,
        }
    }

    /// The sizes that it was made with.
    pub fn config(&self) -> GptConfig {
        self.config
    }

    /// Each token's embedding plus its positional embedding, as `[batch, positions, width]`.
    ///
    /// `ids` is `[batch, positions]`. Its first column is at position `first`, and its last is
    /// inside the context. Gradients flow to both tables.
    pub fn embed(&self, ids: &Tensor, first: usize) -> Tensor {
        let table = self.position.weight.value();
        self.token.forward(ids) + table.narrow(0, first, ids.shape()[1])
    }

    /// The logits for `ids`, which begin at position 0 and fit in the context: their
    /// [`embed`](Self::embed)ding goes through each block, then `norm`, then `head`.
    fn logits(&self, ids: &Tensor) -> Tensor {
        let mut x = self.embed(ids, 0);
        for block in &self.blocks {
            x = block.forward(&x);
        }
        self.head.forward(&self.norm.forward(&x))
    }

    /// The next-token loss on `text`, which is `[batch, tokens]` of ids: the mean cross-entropy of each
    /// token but a row's first, given those before it in its row. One forward pass predicts them all.
    ///
    /// There are from 2 tokens to one more than the context. The result has rank 0, and is tracked.
    pub fn loss(&self, text: &Tensor) -> Tensor {
        let logits = self.forward(&text.slice(1, 0, -1, 1));
        let next = text.slice(1, 1, usize::MAX, 1).reshape(-1);
        let rows = logits.reshape([next.size(), self.config.vocabulary]);
        cross_entropy(&rows, &next)
    }

    /// Each block's attention weights, `[batch, heads, queries, keys]`.
    #[track_caller]
    pub fn attention_maps(&self, ids: &Tensor) -> Vec<Tensor> {
        self.check_ids(ids);
        let mut x = self.embed(ids, 0);
        let map = |block: &GptBlock| {
            let [queries, keys, _] = block.attention.split_heads(&block.norm1.forward(&x));
            x = block.forward(&x);
            queries.attention_weights(&keys, Mask::Causal)
        };
        self.blocks.iter().map(map).collect()
    }

    #[track_caller]
    fn check_ids(&self, ids: &Tensor) {
        let (shape, context) = (ids.shape(), self.config.context);
        assert!(
            matches!(*shape, [_, positions] if positions <= context),
            "cannot read ids of {shape:?}: they must be [batch, positions], \
             and the context holds {context} positions"
        );
    }
}

impl Layer for Gpt {
    fn forward(&self, ids: &Tensor) -> Tensor {
        self.check_ids(ids);
        self.logits(ids)
    }
}
