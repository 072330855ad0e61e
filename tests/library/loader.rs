//! The loader: what it serves, its threads, its memory and its errors.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::Duration;

use matchstick::data::loader::{
    Cast, ChannelsFirst, Draws, Form, Loader, LoaderError, LoaderOptions, Normalize, Pipeline,
    RandomCrop, RandomFlip, Row, RowMut, Stage, StageError,
};
use matchstick::nn::StateDict;
use matchstick::prelude::*;
use matchstick::store::{self, records::Records};
use proptest::prelude::*;

use crate::seeded;

const DTYPES: [DType; 5] = [DType::F32, DType::F64, DType::I64, DType::U8, DType::Bool];

/// Passes a sample's number on, once the function has seen it.
struct Watch<F>(F);

impl<F: Fn(i64) -> Result<(), StageError> + Send + Sync + 'static> Stage for Watch<F> {
    fn declare(&self, input: &Form) -> Result<Form, StageError> {
        Ok(input.clone())
    }

    fn fill(
        &self,
        input: Row,
        output: RowMut,
        _: &mut [u8],
        _: &mut Draws,
    ) -> Result<(), StageError> {
        output.elements::<i64>().copy_from_slice(input.elements());
        (self.0)(input.elements()[0])
    }
}

/// 0, 1, 2 and so on, as f32.
fn counting<const N: usize>(shape: [usize; N]) -> Tensor {
    let size = shape.iter().product();
    Tensor::from_vec((0..size).map(|i: usize| i as f32).collect(), shape)
}

fn batches(pipeline: &Pipeline, options: LoaderOptions, epoch: usize) -> Vec<Vec<i64>> {
    let mut loader = Loader::new([pipeline.clone()], options).unwrap();
    let batches = loader.epoch(epoch).map(|batch| batch.unwrap()[0].to_vec());
    batches.collect()
}

/// Every sample, in one batch.
fn all(pipeline: Pipeline) -> Tensor {
    let mut loader = Loader::new([pipeline], LoaderOptions::new(usize::MAX)).unwrap();
    let [batch] = loader.epoch(0).next().unwrap().unwrap();
    batch
}

#[track_caller]
fn assert_same(got: &Tensor, expected: &Tensor) {
    let parts = |x: &Tensor| (x.dtype(), x.shape().to_vec(), x.to_vec::<f64>());
    assert_eq!(parts(got), parts(expected));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_ranks_together_have_the_batches_of_one_process(
        (count, batch_size, ranks) in (0..24_usize, 1..9_usize, 1..5_usize),
        drop_last: bool,
        workers in 0..3_usize,
    ) {
        let options = LoaderOptions::new(batch_size).shuffled().seed(3).workers(workers);
        let options = if drop_last { options.drop_last() } else { options };
        let numbers = Pipeline::numbers(count);
        let whole = batches(&numbers, options.clone(), 1);
        let served = if drop_last { count - count % batch_size } else { count };
        prop_assert_eq!(BTreeSet::from_iter(whole.concat()).len(), served);
        let sizes: Vec<_> = whole.iter().map(Vec::len).collect();
        prop_assert_eq!(&sizes, &Vec::from_iter(vec![(); served].chunks(batch_size).map(<[_]>::len)));

        let mut joined = vec![Vec::new(); whole.len()];
        for rank in 0..ranks {
            let options = options.clone().shard(rank, ranks);
            let loader = Loader::new([numbers.clone()], options.clone()).unwrap();
            let parts = batches(&numbers, options, 1);
            prop_assert_eq!([parts.len(), loader.steps()], [whole.len(); 2]);
            for (step, part) in parts.into_iter().enumerate() {
                prop_assert_eq!(loader.samples_at(step), sizes[step]);
                prop_assert!((sizes[step] / ranks..=sizes[step].div_ceil(ranks)).contains(&part.len()));
                joined[step].extend(part);
            }
        }
        prop_assert_eq!(joined, whole);
    }
}

#[test]
fn only_the_seed_and_the_epoch_decide_what_is_served() {
    let images = Pipeline::from_tensor(&counting([23, 2, 3, 4]))
        .then(RandomCrop::new([3, 3], 1))
        .then(RandomFlip::new(0.5));
    let options = |size| LoaderOptions::new(size).shuffled().seed(1);
    let expected = batches(&images, options(4).workers(0), 2).concat();
    for (size, workers, prefetch) in [(4, 1, 1), (4, 3, 2), (4, 9, 16), (5, 2, 1)] {
        let options = options(size).workers(workers).prefetch(prefetch);
        assert_eq!(batches(&images, options, 2).concat(), expected);
    }
    assert_ne!(batches(&images, options(4), 1).concat(), expected);
    assert_ne!(batches(&images, options(4).seed(2), 2).concat(), expected);

    // A loader that has been through the earlier epochs agrees with one that began here.
    let mut loader = Loader::new([images], options(4).workers(2)).unwrap();
    (0..2).for_each(|epoch| loader.epoch(epoch).for_each(drop));
    let third = loader
        .epoch(2)
        .flat_map(|batch| batch.unwrap()[0].to_vec::<i64>());
    assert_eq!(third.collect::<Vec<_>>(), expected);
}

#[test]
fn fields_stay_together_and_are_flipped_alike() {
    let flipped = Pipeline::from_tensor(&counting([200, 2])).then(RandomFlip::new(0.25));
    let pipelines = [flipped.clone(), flipped, Pipeline::numbers(200)];
    let options = LoaderOptions::new(100).shuffled().subset(100..200);
    let mut loader = Loader::new(pipelines, options).unwrap();
    let [image, mask, numbers] = loader.epoch(0).next().unwrap().unwrap();
    assert_same(&image, &mask);
    let mut flips = 0;
    for (pair, n) in image.to_vec::<i64>().chunks(2).zip(numbers.to_vec::<i64>()) {
        assert!(n >= 100 && (pair == [2 * n, 2 * n + 1] || pair == [2 * n + 1, 2 * n]));
        flips += usize::from(pair[0] > pair[1]);
    }
    assert!((10..40).contains(&flips), "{flips}");
}

#[test]
fn stages_agree_with_tensor_operations() {
    let numbers = counting([3, 2, 5, 3]) - 4.5;
    for dtype in DTYPES {
        let x = numbers.to_dtype(dtype);
        let from = |x: &Tensor| Pipeline::from_tensor(x);
        for view in [x.narrow(0, 1, 2), x.transpose(0, 2), x.narrow(2, 0, 0)] {
            assert_same(&all(from(&view)), &view);
            let first = all(from(&view).then(ChannelsFirst));
            assert_same(&first, &view.permute([0, 3, 1, 2]));
        }
        for to in DTYPES {
            assert_same(&all(from(&x).then(Cast(to))), &x.to_dtype(to));
        }
        let mirrored = x.index_select(3, &Tensor::from_vec(vec![2_i64, 1, 0], 3));
        assert_same(&all(from(&x).then(RandomFlip::new(1.0))), &mirrored);
        assert_same(&all(from(&x).then(RandomFlip::new(0.0))), &x);
        assert_same(&all(from(&x).then(RandomCrop::new([5, 3], 0))), &x);
        let nothing = all(from(&x.narrow(2, 0, 0)).then(RandomCrop::new([2, 2], 1)));
        assert_same(&nothing, &Tensor::zeros([3, 2, 2, 2]).to_dtype(dtype));

        let floats = x.to_dtype(DType::F32);
        let normal = all(from(&x).then(Normalize::new(3.0, 4.0)));
        assert_same(&normal, &((&floats - 3.0) / 4.0));
        let normal = all(from(&x).then(Normalize::per_channel([1.0, -2.0], [0.5, 8.0])));
        let [means, deviations] = [[[[1.]], [[-2.]]], [[[0.5]], [[8.]]]].map(Tensor::new);
        assert_same(&normal, &((floats - means) / deviations));
    }
}

#[test]
fn records_are_decoded_in_every_type() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("all.beton");
    let field = |dtype: DType| (dtype.to_string(), counting([5, 2, 3]).to_dtype(dtype));
    let fields = StateDict::from(DTYPES.map(field));
    store::save_beton(&path, &fields).unwrap();
    let records = Records::open(&path).unwrap();
    for (name, expected) in &fields {
        assert_same(&all(Pipeline::decode(&records, name).unwrap()), expected);
    }
    let error = Pipeline::decode(&records, "absent")
        .err()
        .unwrap()
        .to_string();
    assert!(
        error.contains("all.beton") && error.contains("absent"),
        "{error}"
    );
}

#[test]
fn batches_are_on_the_callers_device_and_have_no_history() {
    for workers in [0, 1] {
        let pipeline = Pipeline::from_tensor(&counting([2, 2]).requires_grad());
        let mut loader = Loader::new([pipeline], LoaderOptions::new(2).workers(workers)).unwrap();
        let [batch] = with_device(Device::Naive, || loader.epoch(0).next().unwrap().unwrap());
        assert_eq!((batch.device(), batch.is_tracked()), (Device::Naive, false));
    }
}

#[test]
fn a_kept_view_is_never_overwritten_and_outlives_the_loader() {
    let mut loader =
        Loader::new([Pipeline::numbers(400)], LoaderOptions::new(2).workers(2)).unwrap();
    let views = loader.epoch(0).map(|batch| batch.unwrap()[0].select(0, 1));
    let kept: Vec<_> = views.step_by(3).collect();
    loader.epoch(1).for_each(drop);
    drop(loader);
    let numbers = kept.iter().map(|view| view.item() as usize);
    assert!(numbers.eq((1..400).step_by(6)));
}

#[test]
fn a_few_buffers_serve_every_epoch() {
    for (workers, most) in [(0, 1), (2, 2 * (3 + 2))] {
        let options = LoaderOptions::new(8).workers(workers).prefetch(3);
        let mut loader = Loader::new([Pipeline::numbers(803)], options).unwrap();
        let (mut addresses, mut decoys) = (BTreeSet::new(), Vec::new());
        for epoch in 0..3 {
            for batch in loader.epoch(epoch) {
                addresses.insert(batch.unwrap()[0].to_data::<i64>().storage().as_ptr());
                // If the buffer had been freed, this would take its place, and the next would be new.
                decoys.push(vec![1_i64; 8]);
            }
        }
        assert!(addresses.len() <= most, "{} buffers", addresses.len());
    }
}

#[test]
fn workers_run_ahead_but_only_so_far_and_stop_when_the_epoch_is_dropped() {
    let (sender, begun) = mpsc::channel();
    let watch = Watch(move |sample| Ok(sender.send(sample)?));
    let options = LoaderOptions::new(1).workers(2).prefetch(3);
    let mut loader = Loader::new([Pipeline::numbers(1000).then(watch)], options).unwrap();
    let epoch = loader.epoch(0);
    // Each worker fills its queue, and then waits with one more batch in hand.
    let wait = |_| begun.recv_timeout(Duration::from_secs(60)).unwrap();
    assert!(BTreeSet::from_iter((0..8).map(wait)).into_iter().eq(0..8));
    drop(epoch);
    assert_eq!(begun.try_iter().count(), 0);
    assert_eq!(loader.epoch(1).flatten().count(), 1000);
}

#[test]
fn an_error_comes_in_place_of_its_batch_and_ends_the_epoch() {
    for workers in 0..4 {
        let watch = Watch(|sample| match sample {
            7 | 9 => Err(std::io::Error::other(format!("sample {sample} is bad")).into()),
            _ => Ok(()),
        });
        let pipelines = [Pipeline::numbers(99), Pipeline::numbers(99).then(watch)];
        let mut loader = Loader::new(pipelines, LoaderOptions::new(2).workers(workers)).unwrap();
        for epoch in 0..2 {
            let mut results: Vec<_> = loader.epoch(epoch).collect();
            let error = results.pop().unwrap().unwrap_err();
            assert_eq!(results.iter().flatten().count(), 3);
            assert_eq!(
                error.to_string(),
                "pipeline 1 of the loader: sample 7 is bad"
            );
            assert!(
                matches!(error, LoaderError::Pipeline { cause, .. } if cause.is::<std::io::Error>())
            );
        }
    }
}

#[test]
fn a_panic_reaches_the_caller_and_the_loader_survives() {
    for workers in 0..3 {
        let watch = Watch(|sample| match sample {
            5 => panic!("five"),
            _ => Ok(()),
        });
        let options = LoaderOptions::new(2).workers(workers);
        let mut loader = Loader::new([Pipeline::numbers(99).then(watch)], options).unwrap();
        for epoch in 0..2 {
            let mut sound = 0;
            let run = AssertUnwindSafe(|| loader.epoch(epoch).for_each(|_| sound += 1));
            let payload = catch_unwind(run).unwrap_err();
            assert_eq!((payload.downcast_ref(), sound), (Some(&"five"), 2));
        }
    }
}

#[test]
fn what_makes_no_sense_is_refused_before_any_sample_is_read() {
    #[track_caller]
    fn refused<const N: usize>(pipelines: [Pipeline; N], options: LoaderOptions, reason: &str) {
        let error = Loader::new(pipelines, options).err().unwrap().to_string();
        assert!(error.contains(reason), "{error}");
    }
    let (numbers, options) = (Pipeline::numbers, || LoaderOptions::new(2));
    refused([], options(), "no pipelines");
    refused([numbers(3), numbers(4)], options(), "[3, 4]");
    refused([numbers(usize::MAX)], options(), "samples are more than");
    for (options, reason) in [
        (LoaderOptions::new(0), "batch size is 0"),
        (options().shard(2, 2), "no rank 2"),
        (options().shard(0, 0), "no rank 0"),
        (options().workers(257), "257 workers"),
        (options().prefetch(0), "prefetch of 0"),
        (options().prefetch(17), "prefetch of 17"),
        (options().subset([0, 3]), "sample 3"),
    ] {
        refused([numbers(3)], options, reason);
    }
    let images = || Pipeline::from_tensor(&counting([2, 3, 4]));
    for (pipeline, reason) in [
        (images().then(ChannelsFirst), "f32 [3, 4]"),
        (
            images().then(RandomFlip::new(f64::NAN)),
            "probability of NaN",
        ),
        (numbers(2).then(RandomFlip::new(0.5)), "no axes"),
        (images().then(Normalize::new(0.0, 0.0)), "deviation of 0"),
        (
            images().then(Normalize::per_channel([0.0; 4], [1.0; 4])),
            "4 channels",
        ),
        (
            images().then(RandomCrop::new([usize::MAX, 1], 9)),
            "cannot crop",
        ),
        (images().then(RandomCrop::new([20_000; 2], 10_000)), "2 GiB"),
    ] {
        refused([pipeline], options(), reason);
    }
}

#[test]
#[should_panic(expected = "there is no row 3 in a buffer of 3 rows")]
fn a_row_past_the_end_is_named() {
    use matchstick::data::loader::{Form, Rows};

    Rows::new(&Form::new([2], DType::U8), 3).unwrap().row_mut(3);
}
