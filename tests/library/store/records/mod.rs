//! `.beton` files.

mod damaged;
mod ffcv;
mod writing;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use matchstick::store::records::{
    Allocator, ArrayField, Blobs, BytesField, Field, FloatField, ImageField, IntField, JsonField,
    RecordWriter, Records, Slot,
};
use matchstick::store::{Cause, StoreError};
use matchstick::tensor::Tensor;
use matchstick::tensor_ops::DType;
use serde_json::json;

/// Unzips one of the files that FFCV wrote into `folder`.
fn unzipped(folder: &Path, name: &str) -> PathBuf {
    let zipped = File::open(super::sample(&format!("{name}.beton.gz"))).unwrap();
    let (path, mut bytes) = (folder.join(format!("{name}.beton")), Vec::new());
    GzDecoder::new(zipped).read_to_end(&mut bytes).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

fn values<F: Field>(records: &Records, name: &str) -> Vec<F::Value> {
    let column = records.column::<F>(name).unwrap();
    Vec::from_iter((0..records.len()).map(|sample| column.get(sample).unwrap()))
}

/// One sample's elements, by way of a decoder.
fn decoded(records: &Records, name: &str, sample: usize) -> Result<Vec<f64>, StoreError> {
    fn each<const N: usize>(bytes: &[u8], convert: fn([u8; N]) -> f64) -> Vec<f64> {
        bytes.as_chunks().0.iter().copied().map(convert).collect()
    }
    let decoder = records.decoder(name)?;
    let width = match decoder.dtype() {
        DType::F64 | DType::I64 => 8,
        DType::F32 => 4,
        _ => 1,
    };
    let mut out = vec![0xee; width * decoder.shape().iter().product::<usize>()];
    decoder.decode_into(sample, &mut out)?;
    Ok(match decoder.dtype() {
        DType::F64 => each(&out, f64::from_ne_bytes),
        DType::I64 => each(&out, |bytes| i64::from_ne_bytes(bytes) as f64),
        DType::F32 => each(&out, |bytes| f32::from_ne_bytes(bytes).into()),
        _ => each(&out, |[byte]| byte.into()),
    })
}

/// A smooth picture, which a JPEG keeps well.
fn picture(height: usize, width: usize, shade: usize) -> Tensor {
    let pixel = |i| (3 * (i / 3 / width) + 2 * (i / 3 % width) + 40 * (i % 3) + shade) as u8;
    let pixels = Vec::from_iter((0..height * width * 3).map(pixel));
    Tensor::from_vec(pixels, [height, width, 3])
}

fn largest_difference(a: &Tensor, b: &Tensor) -> u8 {
    assert_eq!(a.shape(), b.shape());
    let pairs = a.to_vec::<u8>().into_iter().zip(b.to_vec::<u8>());
    pairs.map(|(a, b)| a.abs_diff(b)).max().unwrap()
}

/// A field of our own, with arguments and a blob. Its entry is a u16 of length, and a pointer.
struct Word {
    prefix: u8,
}

impl Field for Word {
    type Value = Vec<u8>;
    const SLOT: Slot = Slot::new(10, 1);

    fn arguments(&self) -> Vec<u8> {
        vec![self.prefix]
    }

    fn from_arguments(arguments: &[u8]) -> Result<Self, Cause> {
        let prefix = arguments[0];
        Ok(Self { prefix })
    }

    fn encode(&self, word: &Vec<u8>, entry: &mut [u8], blobs: &mut Allocator) -> Result<(), Cause> {
        entry[..2].copy_from_slice(&(word.len() as u16).to_le_bytes());
        entry[2..].copy_from_slice(&blobs.store(word).to_le_bytes());
        Ok(())
    }

    fn decode(&self, entry: &[u8], blobs: &Blobs) -> Result<Vec<u8>, Cause> {
        let size = u16::from_le_bytes([entry[0], entry[1]]);
        let pointer = u64::from_le_bytes(entry[2..].try_into().unwrap());
        Ok(blobs.get(pointer, size.into())?.to_vec())
    }
}

fn array(sample: usize) -> Tensor {
    Tensor::from_vec(
        Vec::from_iter((sample..sample + 6).map(|x| x as f32)),
        [2, 3],
    )
}

/// A writer of every type of field.
fn of_every_type(samples: usize) -> RecordWriter<'static> {
    let jpeg = ImageField::Jpeg { quality: 95 };
    RecordWriter::new(samples)
        .field("raw", ImageField::Raw, |i| Ok(picture(2, 3, i % 40)))
        .field("label", IntField, |i| Ok(i as i64 - 3))
        .field("word", Word { prefix: 7 }, |i| Ok(vec![b'x'; i % 5]))
        .field("value", FloatField, |i| Ok(i as f64 / 2.0))
        .field("blob", BytesField, |i| Ok(vec![i as u8; i % 3]))
        .field("jpeg", jpeg, |i| Ok(picture(9, 17, i % 40)))
        .field("doc", JsonField, |i| Ok(json!({"i": i, "é": [null]})))
        .field("array", ArrayField::new(DType::F32, [2, 3]), |i| {
            Ok(array(i))
        })
}
