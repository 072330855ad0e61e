//! The `diffusion` project.

use crate::run::run;

#[test]
fn it_learns_to_take_out_noise_and_draws_each_class() {
    let [begun, trained] =
        [1, 150].map(|steps| run(&format!("diffusion --batch-size 8 --steps {steps}")));
    assert!(
        trained.value("loss") < 0.5 * begun.value("loss"),
        "{trained:#?}"
    );
    assert!(trained.picture("diffusion-samples").contains("class 9"));
    assert!(trained.picture("diffusion-loss").contains("step"));
}
