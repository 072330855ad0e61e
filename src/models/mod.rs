//! The models that the projects run, and the loops that train them.

mod classifier;
mod linear_classifier;
mod minibatch;
mod scalar_network;
mod tensor_network;

pub use classifier::{Classifier, Learner, Schedule};
pub use linear_classifier::LinearClassifier;
pub use minibatch::{accuracy, mlp, train_epoch};
pub use scalar_network::{ScalarLinear, ScalarNetwork};
pub use tensor_network::TensorNetwork;
