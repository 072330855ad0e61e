//! A run of every kernel that the library has.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use matchstick::exercises::flash;
use matchstick::prelude::*;
use matchstick::tensor_data::Layout;
use matchstick::tensor_ops::gpu::{Recorded, record, run_on_floats};
use matchstick::tensor_ops::wgsl;

/// In a kernel's source, what all kernels share begins with this.
pub const COMMON: &str = "// What every kernel is given";
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/tensor_ops");

/// The sizes leave threads and tiles partly idle.
pub static RUNS: LazyLock<Vec<Recorded>> = LazyLock::new(|| {
    manual_seed(0);
    with_device(Device::Gpu, || {
        record(|| {
            moving_and_reducing();
            products();
            layers();
            taught();
            Device::Gpu.synchronize();
        })
    })
});

fn leaf<const N: usize>(shape: [usize; N]) -> Tensor {
    Tensor::randn(shape).requires_grad()
}

fn differentiate(result: Tensor) {
    result.backward_from(&Tensor::randn(result.shape()));
}

fn moving_and_reducing() {
    let x = leaf([3, 70]);
    let across = x.transpose(0, 1);
    across
        .gt(0.0)
        .if_else(across.tanh(), 2.0)
        .cumsum(1)
        .argmax(1);
    Tensor::randn([2, 1100]).amax(1);
    (Tensor::randn([9]) * 1e6).sin().mean(0);
    Tensor::cat(&[&x, &x.flip(1), &x.narrow(0, 1, 1)], 0);
    differentiate(x.embedding(&Tensor::from_vec(vec![2_i64, 0, 2], 3)));
    differentiate(leaf([1, 1, 6, 7]).avg_pool2d(3, 2, 0));
    // A second derivative is composed, so it folds windows back onto their image.
    let (image, dilated) = (
        leaf([1, 1, 8, 9]),
        ConvOptions::new().dilation([3, 1]).stride(2),
    );
    let features = image.conv2d(&Tensor::randn([1, 1, 2, 2]), dilated);
    features.sum_all().backward_with_graph();
}

fn products() {
    Tensor::randn([2, 17, 19]).matmul(&Tensor::randn([5, 19]).transpose(0, 1));
    // Several rounds of a large tile, and then an inner axis that workgroups share.
    Tensor::randn([33, 70]).matmul(&Tensor::randn([70, 35]));
    let mut layer = Linear::new(2100, 14);
    layer.weight = Parameter::new(Tensor::randn([14, 2100]) * 0.01);
    layer.forward(&Tensor::randn([15, 2100]));
    let options = ConvOptions::new().padding(1).stride(2).groups(2);
    differentiate(Conv2d::with_options(4, 6, 3, options).forward(&leaf([2, 4, 6, 7])));
}

fn layers() {
    let [x, weight] = [leaf([3, 70]), leaf([1, 70]).squeeze(0)];
    differentiate(x.layer_norm(&weight, &weight, 1e-5).softmax(1));
    cross_entropy(&x, &Tensor::from_vec(vec![69_i64, 0, 3], 3));
    let [keys, values] = [leaf([1, 1, 70, 3]), leaf([1, 1, 70, 5])];
    differentiate(leaf([1, 2, 3, 3]).attention(&keys, &values, Mask::CausalAfter(66)));
    let layer = Linear::new(3, 2);
    let grads = layer.forward(&Tensor::randn([4, 3])).sum_all().backward();
    Adam::new(layer.parameters(), 0.1).step(&grads);
    Sgd::new(layer.parameters(), 0.1).step(&grads);
}

/// The course's kernels for which the finished library has faster ones.
fn taught() {
    let [left, right] = [[17, 19], [19, 5]].map(|shape| Layout::contiguous(&shape).unwrap());
    for (launch, sizes) in [
        (wgsl::matmul([&left, &right]), &[17 * 19, 19 * 5][..]),
        (
            wgsl::conv([1, 2, 17, 9], [1, 2, 3, 2], [1, 1]),
            &[2 * 17 * 9, 12],
        ),
        (flash::kernel::launch([1, 35, 35, 2], Some(0)), &[70; 3]),
    ] {
        let inputs = Vec::from_iter(sizes.iter().map(|&size| Tensor::randn([size]).to_vec()));
        run_on_floats(&launch, &inputs).unwrap();
    }
}

/// The source of the kernel that ends each batch, which is not recorded.
pub fn stamp() -> String {
    let any = RUNS[0].launch.program.source();
    let own = fs::read_to_string(format!("{ROOT}/gpu/kernels/stamp.wgsl")).unwrap();
    own + &any[any.find(COMMON).unwrap()..]
}

/// Each file of WGSL in the library's backend, with its text.
pub fn kernel_files() -> impl Iterator<Item = (PathBuf, String)> {
    let folders = ["wgsl", "wgsl/given", "gpu/kernels"].into_iter();
    let entries = folders.flat_map(|folder| fs::read_dir(format!("{ROOT}/{folder}")).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    let kernels = paths.filter(|path| path.extension().is_some_and(|it| it == "wgsl"));
    kernels.map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}
