//! What a trained network looks for, and what it gets wrong.

use matchstick::data::ImageSet;
use matchstick::prelude::*;
use matchstick::viz::{self, Svg};

const FASHION_CLASSES: [&str; 10] = [
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
];

/// How Fashion-MNIST's training labels begin. Its files have the names and shapes of MNIST's.
const FASHION_START: [i64; 10] = [9, 0, 0, 3, 0, 2, 7, 2, 5, 5];

/// The most of each that a picture shows.
const FILTERS: usize = 16;
const MISTAKES: usize = 18;

/// The name of each class, which is its number unless the training labels are Fashion-MNIST's.
pub fn class_names(labels: &[i64], classes: usize) -> Vec<String> {
    if classes == FASHION_CLASSES.len() && labels.starts_with(&FASHION_START) {
        return FASHION_CLASSES.map(String::from).into();
    }
    (0..classes).map(|class| class.to_string()).collect()
}

/// The weights of the first layer. Those of a linear layer are laid out like the pixels that they weigh.
pub fn filters(model: &dyn Layer, set: &ImageSet) -> Svg {
    let weight = model.parameters()[0].value().slice(0, 0, FILTERS, 1);
    let size = match weight.shape() {
        [_, _, size @ ..] if !size.is_empty() => size,
        _ => &set.images.shape()[2..],
    };
    let weight =
        grey(&weight.reshape([weight.shape()[0], set.images.shape()[1], size[0], size[1]]));
    let caption = "The first layer's weights: blue is positive, and orange negative";
    let title = format!("The first layer's filters, of shape {:?}", weight.shape());
    Svg::column([(caption, viz::filters(&weight.to_data()))]).titled(title)
}

/// The images that the network got wrong, starting with those whose label it found least likely.
pub fn worst_mistakes(set: &ImageSet, logits: &Tensor, names: &[String]) -> Svg {
    let (labels, guesses) = (classes(&set.labels), classes(&logits.argmax(1)));
    let log_probabilities = logits.log_softmax(1).to_vec::<f32>();
    let log_probability =
        |image: usize, class: usize| log_probabilities[image * names.len() + class];
    let mut wrong: Vec<_> = (0..labels.len())
        .filter(|&i| guesses[i] != labels[i])
        .collect();
    wrong.sort_by(|&a, &b| log_probability(a, labels[a]).total_cmp(&log_probability(b, labels[b])));
    let heading = match wrong.len() {
        0 => "No mistakes".to_owned(),
        count => format!("The worst {} of {count} mistakes", count.min(MISTAKES)),
    };
    wrong.truncate(MISTAKES);

    let caption = |&i: &usize| {
        let (label, guess) = (&names[labels[i]], &names[guesses[i]]);
        let percent = 100.0 * log_probability(i, guesses[i]).exp();
        format!("label: {label}\nguess: {guess}\n{percent:.1}% sure")
    };
    let captions: Vec<_> = wrong.iter().map(caption).collect();
    let chosen = Tensor::from_vec(wrong.iter().map(|&i| i as i64).collect(), wrong.len());
    let images = grey(
        &set.images
            .index_select(0, &chosen.to_device(set.images.device())),
    );
    Svg::column([(heading, viz::images(&images.to_data(), &captions))])
}

/// How often each class was taken for each other.
pub fn confusion(set: &ImageSet, logits: &Tensor, names: &[String]) -> Svg {
    let pairs = classes(&set.labels)
        .into_iter()
        .zip(classes(&logits.argmax(1)));
    viz::confusion_matrix(pairs, names)
}

/// `[count, channels, height, width]` as one channel, which is all that a picture shows.
fn grey(images: &Tensor) -> Tensor {
    images.mean(1)
}

fn classes(tensor: &Tensor) -> Vec<usize> {
    let classes = tensor.to_vec::<i64>().into_iter();
    classes.map(|class| class as usize).collect()
}
