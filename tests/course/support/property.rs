//! Trying a test on many inputs, and finding the smallest that fails.

use std::fmt::Debug;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::expect::shortened;
use super::failure::{Failure, attempt};
use super::isolate::announce;

const CASES: usize = 256;
const MOST_SHRINKS: usize = 4000;
/// Running out of time in the search for a smaller input would hide the failure that was found.
const MOST_SHRINKING: Duration = Duration::from_secs(2);

/// What all randomness in the tests starts from: `MATCHSTICK_SEED`, or 0.
pub fn seed() -> u64 {
    let given = std::env::var("MATCHSTICK_SEED").ok();
    given.map_or(0, |seed| {
        seed.parse().expect("MATCHSTICK_SEED is a whole number")
    })
}

/// Numbers from `low` to `high` in steps of 1/16, which print briefly. They shrink toward 0.
pub fn number(low: f64, high: f64) -> BoxedStrategy<f64> {
    let sixteenths = (low * 16.0).ceil() as i64..=(high * 16.0).floor() as i64;
    sixteenths.prop_map(|count| count as f64 / 16.0).boxed()
}

/// Runs `test` on inputs drawn from `strategy`. `names` is what a report calls the input.
pub fn for_all<T: Debug + 'static>(
    names: &str,
    strategy: impl Strategy<Value = T> + 'static,
    test: impl Fn(T),
) {
    // Boxing leaves one copy of the search for each type of input, which keeps rebuilds short.
    search(names, &strategy.boxed(), &test);
}

/// Runs `test` on each of a few chosen `inputs`, where [`for_all`] would take too long.
pub fn for_each<T: Debug>(names: &str, inputs: impl IntoIterator<Item = T>, test: impl Fn(&T)) {
    for input in inputs {
        let shown = format!("{names} = {}", shortened(&input));
        announce(&format!("last input tried: {shown}"));
        if let Err(failure) = attempt(&mut || test(&input)) {
            let input = Some(format!("failing input: {shown}"));
            Failure { input, ..failure }.raise();
        }
    }
    announce("");
}

fn search<T: Debug>(names: &str, strategy: &BoxedStrategy<T>, test: &dyn Fn(T)) {
    let try_input = |input: T| -> Result<(), Failure> {
        let shown = format!("{names} = {}", shortened(&input));
        announce(&format!("last input tried: {shown}"));
        let mut input = Some(input);
        attempt(&mut || test(input.take().expect("it runs once"))).map_err(|failure| Failure {
            input: Some(format!("smallest failing input: {shown}")),
            ..failure
        })
    };
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(seed()),
        ..Config::default()
    });
    for _ in 0..CASES {
        let mut tree = strategy
            .new_tree(&mut runner)
            .expect("the strategy makes inputs");
        let Err(mut failure) = try_input(tree.current()) else {
            continue;
        };
        let (mut smallest, mut more) = (tree.current(), !failure.unwritten && tree.simplify());
        let began = Instant::now();
        for _ in 0..MOST_SHRINKS {
            if !more || began.elapsed() > MOST_SHRINKING {
                break;
            }
            more = match try_input(tree.current()) {
                Ok(()) => tree.complicate(),
                Err(smaller) => {
                    (smallest, failure) = (tree.current(), smaller);
                    tree.simplify()
                }
            };
        }
        // Once more, so that whatever the code prints is from the input that is reported.
        try_input(smallest).err().unwrap_or(failure).raise();
    }
    announce("");
}
