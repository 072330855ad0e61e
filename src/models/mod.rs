//! The models that the projects run, and the loops that train them.

mod classifier;
mod convolutional;
mod generation;
mod gpt;
mod gpt2;
mod linear_classifier;
mod minibatch;
mod resnet;
mod sampling;
mod scalar_network;
mod tensor_network;

pub use classifier::{Classifier, Learner, Schedule};
pub use convolutional::{LeNet, TextCnn};
pub use generation::{Generation, PromptError};
pub use gpt::{Gpt, GptBlock, GptConfig};
pub use linear_classifier::LinearClassifier;
pub use minibatch::{accuracy, logits, mlp, take_batch, train_epoch};
pub use resnet::{ResNet, ResidualBlock};
pub use sampling::{KeyValueCache, Sampler};
pub use scalar_network::{ScalarLinear, ScalarNetwork};
pub use tensor_network::TensorNetwork;
