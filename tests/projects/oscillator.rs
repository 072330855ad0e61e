//! The physics-informed network.

use crate::run::run;

#[test]
fn it_learns_the_closed_form_from_the_equation() {
    assert!(run("oscillator --steps 1").value("largest_error") > 0.3);
    let trained = run("oscillator");
    assert!(trained.value("largest_error") < 0.02, "{trained:#?}");
    assert!(trained.picture("oscillator").contains("learnt"));
    run("oscillator --steps 0").assert_refuses("--steps");
}
