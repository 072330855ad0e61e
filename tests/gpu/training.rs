//! Whole steps of training.

use matchstick::models::{Gpt, GptConfig, LeNet};
use matchstick::optim::clip_grad_norm;
use matchstick::prelude::*;
use matchstick::profile::profile;
use matchstick::tensor_ops::gpu::{count, record};

use crate::definitions::WORKLOADS;
use crate::workload::Sizes;
use crate::{agrees, on_gpu};

/// Makes a model, and returns its parameters and a way to get its loss on one fixed batch.
type Recipe = fn() -> (Vec<Parameter<Tensor>>, Box<dyn Fn() -> Tensor>);

const LENET: Recipe = || {
    let model = LeNet::new([1, 16, 16], 10);
    let (images, labels) = (Tensor::randn([8, 1, 16, 16]), Tensor::randint(0..10, [8]));
    (
        model.parameters(),
        Box::new(move || cross_entropy(&model.forward(&images), &labels)),
    )
};

const GPT: Recipe = || {
    let mut config = GptConfig::small(20);
    (config.context, config.width) = (12, 32);
    let (model, ids) = (Gpt::new(config), Tensor::randint(0..20, [3, 13]));
    (model.parameters(), Box::new(move || model.loss(&ids)))
};

/// A way to take a step, which returns the loss before it.
fn stepper(recipe: Recipe) -> impl FnMut() -> Tensor {
    let (parameters, loss) = recipe();
    let mut optimizer = AdamW::new(parameters.clone(), 0.002);
    move || {
        let loss = loss();
        let mut grads = loss.backward();
        clip_grad_norm(&mut grads, &parameters, 1.0);
        optimizer.step(&grads);
        loss.detach()
    }
}

#[test]
fn lenet_and_the_gpt_follow_the_cpu_for_20_steps() {
    for (name, recipe) in [("lenet", LENET), ("gpt", GPT)] {
        agrees(name, 1e-3, 0.0, || {
            let losses: Vec<_> = std::iter::repeat_with(stepper(recipe)).take(20).collect();
            assert!(losses[19].item() < 0.9 * losses[0].item());
            Tensor::stack(&losses, 0)
        });
    }
}

#[test]
fn a_step_reads_nothing_back_and_compiles_nothing_again() {
    for recipe in [LENET, GPT] {
        let mut step = on_gpu(|| stepper(recipe));
        for _ in 0..2 {
            assert_eq!(count(&mut step).1.downloads, 0);
        }
        let (loss, counts) = count(&mut step);
        assert_eq!((counts.downloads, counts.compilations), (0, 0));
        assert!(counts.uploaded_bytes < 4096, "{counts:?}");
        assert!(
            counts.dispatches > 50 && counts.submissions * 50 < counts.dispatches,
            "{counts:?}"
        );
        assert!(counts.allocations * 2 < counts.dispatches, "{counts:?}");
        let asked = count(|| loss.item()).1;
        assert_eq!((asked.downloads, asked.downloaded_bytes), (1, 4));
    }
}

#[test]
fn the_benchmarks_gpt_step_takes_at_most_150_dispatches() {
    let (_, set_up) = WORKLOADS.iter().find(|it| it.0 == "gpt_step").unwrap();
    let mut step = on_gpu(|| set_up(Sizes { scale: 1, nudge: 0 }));
    Device::Gpu.synchronize();
    let ((), counts) = count(|| {
        step();
        Device::Gpu.synchronize();
    });
    // Each of its two or three submissions ends with a stamp, but other tests' work can add more.
    assert!(counts.dispatches - counts.submissions <= 147, "{counts:?}");
}

#[test]
fn a_small_product_with_a_long_inner_axis_has_many_workgroups() {
    for [m, k, n] in [[128, 768, 128], [6, 50_000, 25], [1, 576, 1536]] {
        let [left, right] = on_gpu(|| [[m, k], [k, n]].map(Tensor::randn));
        let runs = record(|| drop(left.matmul(&right)));
        assert!(runs[0].launch.groups >= 48, "{m} by {k} by {n}");
    }
}

#[test]
fn an_update_that_is_waiting_is_run_for_any_thread_that_reads_it() {
    let step = || {
        let weight = Parameter::new(Tensor::ones([3]));
        let grads = (weight.value() * 2.0).sum_all().backward();
        Sgd::new([weight.clone()], 0.25).step(&grads);
        weight.value()
    };
    let [read, used] = [(); 2].map(|()| std::thread::spawn(move || on_gpu(step)).join().unwrap());
    assert_eq!(read.to_vec::<f32>(), [0.5; 3]);
    assert_eq!(used.narrow(0, 1, 2).sum_all().item(), 1.0);
}

#[test]
fn a_view_is_read_where_it_lies() {
    let (x, row) = on_gpu(|| (Tensor::randn([40, 50]), Tensor::randn([20])));
    let view = x.transpose(0, 1).slice(1, 1, 40, 2);
    assert_eq!(record(|| drop(&view + &row)).len(), 1);
    assert_eq!(record(|| drop(view.matmul(&view.transpose(0, 1)))).len(), 1);
}

#[test]
fn an_upload_does_not_overwrite_what_a_waiting_kernel_will_read() {
    let doubled = |value: u8| on_gpu(|| Tensor::full([777], value.into()) * 2.0);
    let results: Vec<_> = (0..20).map(doubled).collect();
    for (value, result) in (0..20_u8).zip(results) {
        assert_eq!(result.to_vec::<u8>(), [2 * value; 777]);
    }
}

#[test]
fn gradients_cross_between_devices_and_kernels_are_profiled() {
    let x = Tensor::new([1.0, 2.0]).requires_grad();
    let (grads, report) = profile(|| x.to_device(Device::Gpu).pow(2.0).sum_all().backward());
    assert_eq!(
        (grads[&x].device(), grads[&x].to_vec::<f32>()),
        (Device::Cpu, vec![2.0, 4.0])
    );
    assert!(report.rows().iter().any(|row| row.name == "pow"));
    assert_eq!(
        format!("{:?}", x.detach().to_device(Device::Gpu)),
        "Tensor(f32, [2], gpu) [1.0, 2.0]"
    );
}
