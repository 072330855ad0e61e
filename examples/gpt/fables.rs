//! A text to learn when there is no other.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

const ANIMALS: [&str; 8] = [
    "fox", "owl", "hen", "crab", "goat", "mole", "stork", "badger",
];
const VERBS: [&str; 4] = ["found", "hid", "stole", "grew"];
const FOODS: [&str; 6] = ["fig", "plum", "bean", "melon", "turnip", "walnut"];

/// Lines such as "The owl hid a fig, and the owl ate the fig.", the same on every run.
///
/// The second half of a line follows from the first, so a model does well only if it looks back.
pub fn text() -> String {
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut line = || {
        let [animal, verb, food] = [&ANIMALS[..], &VERBS, &FOODS]
            .map(|words| words.choose(&mut generator).expect("no list is empty"));
        format!("The {animal} {verb} a {food}, and the {animal} ate the {food}.\n")
    };
    (0..1_000).map(|_| line()).collect()
}
