//! Images in a `.beton` file of records: writing one, and reading one through the loader.
//!
//! Each record has an `image` and a `label`. Ours also have `test`, which is 1 for a test image.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use matchstick::data::ImageSet;
use matchstick::data::loader::{
    Cast, ChannelsFirst, Loader, LoaderOptions, Normalize, Pipeline, RandomCrop, shuffled,
};
use matchstick::nn::StateDict;
use matchstick::prelude::*;
use matchstick::store::records::Records;
use matchstick::store::save_beton;

use crate::images::{SAMPLE_EVERY, bytes_of};
use crate::options::Options;
use crate::pictures::class_names;
use crate::source::{Source, Training, read_whole};

/// Of a file with no `test` field, one image in this many is held back.
const HOLD_BACK: usize = 10;
const MOST_CLASSES: i64 = 4096;

pub fn is_beton(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "beton")
}

/// Writes the IDX files' images, or generated ones, with a byte for each pixel.
pub fn write(options: &Options, path: &Path) -> Result<String> {
    ensure!(
        !options.data.as_deref().is_some_and(is_beton),
        "--write-beton reads a folder of IDX files, and --data is a .beton file already"
    );
    let (data, _) = read_whole(options)?;
    let sets = [&data.train, &data.test];
    let [train, test] = sets.map(|set| set.labels.size());
    let shape = [&[train + test], &data.train.images.shape()[2..]].concat();
    let pixels = sets.iter().flat_map(|set| set.images.to_vec::<f32>());
    let bytes = pixels.map(|pixel| (255.0 * pixel).round() as u8);
    let labels = sets.iter().flat_map(|set| set.labels.to_vec::<i64>());
    let is_test = (0..train + test).map(|sample| i64::from(sample >= train));
    let fields = StateDict::from([
        (
            "image".into(),
            Tensor::from_vec(bytes.collect(), &shape[..]),
        ),
        (
            "label".into(),
            Tensor::from_vec(labels.collect(), train + test),
        ),
        (
            "test".into(),
            Tensor::from_vec(is_test.collect(), train + test),
        ),
    ]);
    save_beton(path, &fields)?;
    eprintln!("wrote {}", path.display());
    Ok(format!("train_images={train} test_images={test}"))
}

/// Reads the labels and the test images now. The training images stay in the file.
pub fn open(options: &Options, path: &Path) -> Result<Source> {
    let records = Records::open(path)?;
    from_records(options, &records).with_context(|| format!("cannot train on {}", path.display()))
}

fn from_records(options: &Options, records: &Records) -> Result<Source> {
    let [mut train, mut test] = split(records)?;
    let labels = integers(records, "label")?;
    if let Some(stray) = labels
        .iter()
        .find(|label| !(0..MOST_CLASSES).contains(label))
    {
        bail!("the label {stray} is not from 0 to {}", MOST_CLASSES - 1);
    }
    let classes = labels.iter().max().map_or(0, |&most| most as usize + 1);
    let labels_of = |samples: &[usize]| Vec::from_iter(samples.iter().map(|&i| labels[i]));
    let names = class_names(&labels_of(&train), classes);
    for samples in [&mut train, &mut test] {
        samples.truncate(options.limit.unwrap_or(usize::MAX));
    }

    let (plain, [channels, height, width]) = images(records, None)?;
    let test_images = gather(plain.clone(), &test).context("the test images cannot be read")?;
    let some = Vec::from_iter(train.iter().copied().step_by(SAMPLE_EVERY));
    // The loader has another order than the IDX loop, so neither may resume the other's run.
    let content = bytes_of(&gather(plain, &some)?, &labels_of(&train));
    let fingerprint = [b"records", &content[..]].concat();

    let shape = [train.len(), channels, height, width];
    let pipelines = [
        images(records, options.shift)?.0,
        Pipeline::decode(records, "label")?,
    ];
    let order = LoaderOptions::new(options.batch_size).subset(train);
    let loader = Loader::new(pipelines, order.shuffled().seed(options.common.seed))?;
    Ok(Source {
        train: Training::Loaded(loader),
        shape,
        test: ImageSet::new(
            test_images.reshape([test.len(), channels, height, width]),
            Tensor::from_vec(labels_of(&test), test.len()),
        ),
        names,
        fingerprint,
    })
}

/// The numbers of the training samples, and those of the test samples.
fn split(records: &Records) -> Result<[Vec<usize>; 2]> {
    let count = records.len();
    ensure!(
        count >= 2,
        "it needs an image to train on and one to test on, and has {count}"
    );
    let (test, train): (Vec<_>, Vec<_>) = if records.names().any(|name| name == "test") {
        let marks = integers(records, "test")?;
        (0..count).partition(|&sample| marks[sample] != 0)
    } else {
        // A fixed shuffle, since every tenth of a file whose classes take turns could be one class.
        let mut test = shuffled(count, 0, 0);
        let mut train = test.split_off(count.div_ceil(HOLD_BACK));
        train.sort_unstable();
        eprintln!(
            "There is no field \"test\", so {} of the {count} images are held back to test on.",
            test.len()
        );
        (test, train)
    };
    ensure!(
        !train.is_empty() && !test.is_empty(),
        "its field \"test\" leaves {} images to train on, and {} to test on",
        train.len(),
        test.len()
    );
    Ok([train, test])
}

/// The pipeline that makes each image f32 with its channels first, and its `[channels, height, width]`.
fn images(records: &Records, shift: Option<u16>) -> Result<(Pipeline, [usize; 3])> {
    let (field, decoded) = (
        records.decoder("image")?,
        Pipeline::decode(records, "image")?,
    );
    let (mut pipeline, shape) = match *field.shape() {
        [height, width] => (decoded, [1, height, width]),
        [height, width, channels @ (1 | 3)] => {
            (decoded.then(ChannelsFirst), [channels, height, width])
        }
        [channels, height, width] => (decoded, [channels, height, width]),
        ref shape => bail!("an \"image\" has the shape {shape:?}, and not two or three axes"),
    };
    ensure!(!shape.contains(&0), "its images have no pixels");
    if let Some(shift) = shift {
        pipeline = pipeline.then(RandomCrop::new([shape[1], shape[2]], shift));
    }
    pipeline = match field.dtype() {
        DType::U8 => pipeline.then(Normalize::new(0.0, 255.0)),
        _ => pipeline.then(Cast(DType::F32)),
    };
    Ok((pipeline, shape))
}

/// Every sample's value of an integer field.
fn integers(records: &Records, name: &str) -> Result<Vec<i64>> {
    let field = records.decoder(name)?;
    let (dtype, shape) = (field.dtype(), field.shape());
    ensure!(
        dtype == DType::I64 && shape.iter().all(|&size| size == 1),
        "a {name:?} is {dtype} {shape:?}, and not one integer"
    );
    let every = Vec::from_iter(0..records.len());
    Ok(gather(Pipeline::decode(records, name)?, &every)?.to_vec())
}

/// What `pipeline` makes of one sample or more, as a single batch.
fn gather(pipeline: Pipeline, samples: &[usize]) -> Result<Tensor> {
    let options = LoaderOptions::new(samples.len()).subset(samples.iter().copied());
    let mut loader = Loader::new([pipeline], options.workers(0))?;
    let [batch] = loader.epoch(0).next().context("there are no samples")??;
    Ok(batch)
}
