//! Generated sentences, for trying a model with nothing to download.

use rand::RngExt;

use super::{Sentence, SentenceData};
use crate::random::with_generator;

const OPENINGS: &[&str] = &[
    "The",
    "This",
    "I thought the",
    "Honestly, the",
    "We agreed that the",
];
const THINGS: &[&str] = &[
    "film", "food", "phone", "service", "book", "room", "music", "battery",
];
const VERBS: &[&str] = &["was", "is"];
const DEGREES: &[&str] = &["", "", "very ", "really ", "so "];
/// The unfavourable, and then the favourable.
const QUALITIES: [&[&str]; 2] = [
    &[
        "bad",
        "awful",
        "terrible",
        "dull",
        "poor",
        "disappointing",
        "horrible",
        "useless",
    ],
    &[
        "good",
        "great",
        "excellent",
        "lovely",
        "wonderful",
        "superb",
        "amazing",
        "perfect",
    ],
];
const ENDINGS: &[&str] = &[".", "!", " this time.", " for the price.", ", in my view."];

impl SentenceData {
    /// Random one-line reviews. A quarter have a `not`, so no single word gives the label away.
    pub fn generated(count: usize) -> Self {
        let review = |_| {
            with_generator(|generator| {
                let (favourable, denied) =
                    (generator.random_bool(0.5), generator.random_bool(0.25));
                let qualities = QUALITIES[usize::from(favourable)];
                let [opening, thing, verb, degree, quality, ending] =
                    [OPENINGS, THINGS, VERBS, DEGREES, qualities, ENDINGS]
                        .map(|choices| choices[generator.random_range(0..choices.len())]);
                let not = if denied { "not " } else { "" };
                Sentence {
                    text: format!("{opening} {thing} {verb} {not}{degree}{quality}{ending}"),
                    label: i64::from(favourable != denied),
                }
            })
        };
        Self {
            sentences: (0..count).map(review).collect(),
            passed_over: Vec::new(),
        }
    }
}
