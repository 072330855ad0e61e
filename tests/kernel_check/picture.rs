//! The picture of who touched what.

use matchstick::viz::accesses;

use crate::{dispatch, run};

#[test]
fn each_access_is_drawn_between_its_barriers() {
    let body =
        "tile[i] = x[i]; workgroupBarrier(); if i == 2 { out[0] = tile[0] + tile[3] + tile[3]; }";
    let picture = accesses(&dispatch("", body, 1, 1).unwrap(), "tile").to_string();
    let (before, after) = picture.split_once("After barrier 1").unwrap();
    let after = after.split_once(">read<").unwrap().0;
    let marks = |part: &str| {
        [">thread ", "box thick c1", "solid c0"].map(|mark| part.matches(mark).count())
    };
    assert_eq!(marks(before), [4, 4, 0]);
    // The third disc is the key's.
    assert_eq!(marks(after), [1, 0, 3]);
    assert!(after.contains(">thread 2<"));
}

#[test]
fn past_its_limits_the_picture_says_so() {
    let busy = "for (var k = 0; k < 5000; k++) { out[i] = 1; }";
    for (run, name, reason) in [
        (
            dispatch("", "out[g] = 1;", 17, 68),
            "out",
            "more than 64 words",
        ),
        (
            dispatch("", "tile[i] = 1;", 33, 0),
            "tile",
            "more than 128 rows",
        ),
        (run(busy), "out", "more than 16384 times"),
        (run("out[i] = 1;"), "x", "no thread touched x"),
    ] {
        assert!(
            accesses(&run.unwrap(), name).to_string().contains(reason),
            "{reason}"
        );
    }
}
