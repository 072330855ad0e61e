//! A field of RGB images, each raw or a JPEG.

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::header::array_at;
use super::{Allocator, Blobs, Field, ImageEntry, Slot};
use crate::store::Cause;
use crate::store::elements::{filled, on_host};
use crate::store::error::require;
use crate::tensor::Tensor;
use crate::tensor_data::TensorData;
use crate::tensor_ops::DType;

/// The most that a JPEG's codes can describe: one bit for each block of 64 pixels.
const MAX_PIXELS_PER_BYTE: u64 = 512;

/// The longest side that libjpeg, and so FFCV, can read.
const MAX_JPEG_SIDE: u16 = 65_500;

/// An image, as a u8 tensor of shape `[height, width, 3]`. Samples may differ in size.
///
/// Either kind reads both, and a file may mix them.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum ImageField {
    /// Writes the pixels as they are.
    Raw,
    /// Writes a JPEG, which is smaller, slower to read, and not exact.
    Jpeg {
        /// From 1 to 100. FFCV uses 90.
        quality: u8,
    },
}

impl Field for ImageField {
    type Value = Tensor;
    const SLOT: Slot = Slot::new(13, 1);
    const TYPE_ID: u8 = 2;

    fn from_arguments(_: &[u8]) -> Result<Self, Cause> {
        Ok(Self::Raw)
    }

    fn encode(
        &self,
        value: &Tensor,
        entry: &mut [u8],
        allocator: &mut Allocator,
    ) -> Result<(), Cause> {
        let (dtype, shape) = (value.dtype(), value.shape());
        let (DType::U8, &[height @ 1..=0xffff, width @ 1..=0xffff, 3]) = (dtype, shape) else {
            return Err(Cause::Contents(format!(
                "an image is u8 [height, width, 3], with sides of 1 to 65535, not {dtype} {shape:?}"
            )));
        };
        let (height, width) = (height as u16, width as u16);
        let pixels = (value.to_data::<u8>().try_to_vec()).map_err(Cause::contents)?;
        let blob = match *self {
            Self::Raw => pixels,
            Self::Jpeg { quality } => compress(&pixels, height, width, quality)?,
        };
        let image = ImageEntry {
            is_jpeg: matches!(self, Self::Jpeg { .. }),
            height,
            width,
            pointer: allocator.store(&blob),
        };
        entry.copy_from_slice(&image.to_bytes());
        Ok(())
    }

    fn decode(&self, entry: &[u8], blobs: &Blobs) -> Result<Tensor, Cause> {
        let image = StoredImage::find(entry, blobs)?;
        let mut pixels = filled(&image.shape, 0).map_err(Cause::contents)?;
        image.decode_into(&mut pixels)?;
        let data = TensorData::new(pixels, &image.shape[..]).map_err(Cause::contents)?;
        Ok(on_host(data))
    }
}

fn compress(pixels: &[u8], height: u16, width: u16, quality: u8) -> Result<Vec<u8>, Cause> {
    require!(
        (1..=100).contains(&quality),
        "a JPEG's quality is from 1 to 100, not {quality}"
    );
    require!(
        height.max(width) <= MAX_JPEG_SIDE,
        "a JPEG's sides are at most {MAX_JPEG_SIDE}, not {height} by {width}"
    );
    let mut jpeg = Vec::new();
    jpeg_encoder::Encoder::new(&mut jpeg, quality)
        .encode(pixels, width, height, jpeg_encoder::ColorType::Rgb)
        .map_err(Cause::contents)?;
    Ok(jpeg)
}

/// An image whose blob has been found, and is large enough for its shape.
pub(super) struct StoredImage<'a> {
    pub shape: [usize; 3],
    pub is_jpeg: bool,
    pub blob: &'a [u8],
}

impl<'a> StoredImage<'a> {
    pub fn find(entry: &[u8], blobs: &Blobs<'a>) -> Result<Self, Cause> {
        let unknown = || Cause::Contents(format!("the image mode {} is unknown", entry[0]));
        let image = ImageEntry::from_bytes(array_at(entry, 0)).ok_or_else(unknown)?;
        let ImageEntry { height, width, .. } = image;
        let pixels = u64::from(height) * u64::from(width);
        let blob = match image.is_jpeg {
            true => blobs.listed(image.pointer)?,
            false => blobs.get(image.pointer, 3 * pixels)?,
        };
        require!(
            pixels <= MAX_PIXELS_PER_BYTE * blob.len() as u64,
            "a JPEG of {} bytes cannot hold {height} by {width} pixels",
            blob.len()
        );
        Ok(Self {
            shape: [height.into(), width.into(), 3],
            is_jpeg: image.is_jpeg,
            blob,
        })
    }

    /// Fills `out`, which has the size of the shape.
    pub fn decode_into(&self, out: &mut [u8]) -> Result<(), Cause> {
        if !self.is_jpeg {
            out.copy_from_slice(self.blob);
            return Ok(());
        }
        let damaged = |error| Cause::Contents(format!("its JPEG is damaged: {error}"));
        let options = DecoderOptions::default()
            .set_strict_mode(true)
            .set_max_height(u16::MAX.into())
            .set_max_width(u16::MAX.into())
            .jpeg_set_out_colorspace(ColorSpace::RGB);
        let mut jpeg = JpegDecoder::new_with_options(ZCursor::new(self.blob), options);
        jpeg.decode_headers().map_err(damaged)?;
        let [height, width, _] = self.shape;
        require!(
            jpeg.dimensions() == Some((width, height))
                && jpeg.output_buffer_size() == Some(out.len()),
            "its JPEG is not of {height} by {width} pixels, as its row says"
        );
        jpeg.decode_into(out).map_err(damaged)
    }
}
