//! What threads may share, and what their number may not change.

use matchstick::grid::on_threads;
use matchstick::prelude::*;
use matchstick::profile::profile;
use rayon::prelude::*;

/// Asserts that `work` gives the very same bits in pools of several sizes.
fn same_in_every_pool(name: &str, work: impl Fn() -> Tensor + Sync) {
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let elements = pool.install(&work).to_vec::<f64>();
        elements.into_iter().map(f64::to_bits).collect::<Vec<_>>()
    });
    assert!(
        one == two && one == seven,
        "{name} depends on the number of threads"
    );
}

/// Random numbers that use every bit of their type, so that the order of a sum shows.
fn noise(shape: &[usize], dtype: DType) -> Tensor {
    Tensor::randn(shape).to_dtype(dtype) / 3.0
}

#[test]
fn maps_and_reductions_do_not_depend_on_the_pool() {
    manual_seed(0);
    for dtype in [DType::F32, DType::F64] {
        for shape in [[700, 501], [3, 140_001], [140_001, 3]] {
            let x = noise(&shape, dtype);
            same_in_every_pool("a map", || x.transpose(0, 1).tanh());
            same_in_every_pool("sum_all", || x.reshape(-1).sum_all());
            for axis in [0, 1] {
                same_in_every_pool("sum", || x.sum(axis));
                same_in_every_pool("softmax", || x.softmax(axis));
            }
        }
    }
}

#[test]
fn matmul_does_not_depend_on_the_pool() {
    manual_seed(0);
    let square = [[1, 257, 1100, 263], [9, 130, 140, 150], [200, 20, 30, 20]];
    let thin = [
        [1, 1, 1500, 900],
        [1, 900, 1500, 1],
        [1, 1, 300_000, 1],
        [1, 3, 40_000, 5],
        [1, 700, 2, 700],
        [1, 8, 600, 2500],
    ];
    for dtype in [DType::F32, DType::F64] {
        for [batch, m, k, n] in square.into_iter().chain(thin) {
            let (x, y) = (noise(&[batch, m, k], dtype), noise(&[batch, k, n], dtype));
            let by_columns = |x: &Tensor| x.transpose(1, 2).contiguous().transpose(1, 2);
            for (x, y) in [(&x, &y), (&by_columns(&x), &y), (&x, &by_columns(&y))] {
                same_in_every_pool(&format!("{dtype} {:?}", [batch, m, k, n]), || x.matmul(y));
            }
        }
    }
}

#[test]
fn a_gradient_does_not_depend_on_the_pool() {
    manual_seed(0);
    let model = Sequential::new()
        .then(Linear::new(200, 300))
        .then(Gelu)
        .then(Linear::new(300, 10));
    let (x, labels) = (Tensor::randn([512, 200]), Tensor::randint(0..10, [512]));
    same_in_every_pool("a gradient", || {
        let grads = cross_entropy(&model.forward(&x), &labels).backward();
        let flat: Vec<_> = model
            .parameters()
            .iter()
            .map(|p| grads[p].reshape(-1))
            .collect();
        Tensor::cat(&flat, 0)
    });
}

#[test]
fn a_graph_can_be_built_and_differentiated_on_several_threads() {
    let x = Tensor::new(3.0).requires_grad();
    let square = &x * &x;
    let (x, square) = (&x, &square);
    std::thread::scope(|scope| {
        let threads = [1.0, 2.0].map(|scale| {
            scope.spawn(move || {
                let y = square * scale;
                (y.backward(), y)
            })
        });
        let [(first, y), (second, z)] = threads.map(|thread| thread.join().unwrap());
        assert_eq!((first[x].item(), second[x].item()), (6.0, 12.0));
        assert_eq!((y + z).backward()[x].item(), 18.0);
    });
}

const _: () = {
    const fn send_and_sync<T: Send + Sync>() {}
    send_and_sync::<(Tensor, Gradients, Parameter<Tensor>, Sequential, Sgd)>();
};

#[test]
fn no_grad_and_with_device_stay_on_their_thread() {
    let x = Tensor::new(1.0).requires_grad();
    let elsewhere = || std::thread::spawn(move || (x.exp().is_tracked(), Device::current())).join();
    assert_eq!(
        no_grad(|| with_device(Device::Naive, elsewhere)).unwrap(),
        (true, Device::Cpu)
    );
}

#[test]
fn each_thread_has_its_own_seed() {
    let draw = |seed| {
        manual_seed(seed);
        Tensor::rand([8]).to_vec::<f32>()
    };
    let (five, six) = (draw(5), draw(6));
    assert_ne!(five, six);
    manual_seed(5);
    assert_eq!(std::thread::spawn(move || draw(6)).join().unwrap(), six);
    assert_eq!(Tensor::rand([8]).to_vec::<f32>(), five);
}

/// Runs `job` for many numbers at once on eight threads, which steal each other's while they wait.
fn in_a_crowd(job: impl Fn(u64) + Sync) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(8).build();
    pool.unwrap().install(|| {
        for _ in 0..6 {
            (0..64_u32)
                .into_par_iter()
                .with_max_len(1)
                .for_each(|number| job(number.into()));
        }
    });
}

/// For most numbers, runs a kernel that waits for other threads: each kind of wait has its turn.
fn wait_in_a_kernel(number: u64) {
    let ones =
        |shape: &[usize]| with_device(Device::Cpu, || Tensor::ones(shape).to_dtype(DType::F64));
    match number % 5 {
        0 => drop(ones(&[200_000]).log()),
        1 => drop(ones(&[150, 150]).matmul(&ones(&[150, 150]))),
        2 => drop(ones(&[200_000]).amax(0)),
        3 => drop(ones(&[200, 500]).layer_norm(&ones(&[500]), &ones(&[500]), 1e-5)),
        _ => {}
    }
}

#[test]
fn a_job_in_a_pool_does_not_get_anothers_no_grad_or_device() {
    in_a_crowd(|number| {
        let x = Tensor::ones([if number % 2 == 0 { 100_000 } else { 10 }]).requires_grad();
        assert_eq!(x.device(), Device::Cpu);
        assert_eq!(x.pow(3.0).sum_all().backward()[&x].mean_all().item(), 3.0);
        no_grad(|| {
            with_device(Device::Naive, || {
                wait_in_a_kernel(number);
                assert!(!x.exp().is_tracked() && Device::current() == Device::Naive);
            });
        });
    });
}

#[test]
fn a_job_in_a_pool_draws_what_it_would_alone() {
    let draw = |number| {
        manual_seed(number);
        wait_in_a_kernel(number);
        Tensor::rand([4]).to_vec::<f32>()
    };
    let alone: Vec<_> = (0..64).map(draw).collect();
    in_a_crowd(|number| assert_eq!(draw(number), alone[number as usize]));
}

#[test]
fn a_profile_in_a_pool_has_only_its_own_jobs_kernels() {
    in_a_crowd(|number| {
        Tensor::ones([3]).tanh();
        let ((), report) = profile(|| wait_in_a_kernel(number));
        assert!(!report.to_string().contains("tanh"), "{report}");
    });
}

#[test]
fn no_grad_reaches_the_ranks() {
    let x = Tensor::new(1.0).requires_grad();
    let tracked = || on_threads(2, |_| Ok(x.exp().is_tracked())).unwrap();
    assert_eq!(
        (tracked(), no_grad(tracked)),
        (vec![true; 2], vec![false; 2])
    );
}
