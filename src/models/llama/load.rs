//! Reading a Llama's published weights, with little more memory than they take in the end.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use super::{Llama, LlamaBlock, LlamaConfig};
use crate::nn::{Linear, Model, StateCells, StateDict, StateError, skip_init};
use crate::store::{ArrayFile, ArrayInfo, Cause, StoreError, open_shards};
use crate::tensor::Tensor;
use crate::tensor::functional::packed::Packed;
use crate::tensor_ops::{DType, Device, Element, Packing, with_device};

/// About how many weights are read at a time.
const BAND: usize = 1 << 18;

impl Llama {
    /// A model of `config` with the weights at `path`, which may be anything that
    /// [`load_safetensors`](crate::store::load_safetensors) takes.
    ///
    /// With a `packing`, each matrix is [packed](Linear::pack) as it is read. The embedding and the head
    /// suffer most from rounding, so [`Q4`](Packing::Q4) leaves them at 8 bits. A head that the file holds
    /// is used, even if `config` says that it is tied.
    ///
    /// On a CPU the matrices share one allocation, so packing them afterwards would save no memory.
    ///
    /// # Errors
    ///
    /// If a file cannot be read, an entry is missing, extra or misshapen, or a weight that is to be
    /// packed is not finite. All but the last are found before any weight is read.
    pub fn load(
        config: LlamaConfig,
        path: impl AsRef<Path>,
        packing: Option<Packing>,
    ) -> Result<Self, StoreError> {
        // No GPU would take all the matrices as one buffer.
        let device = Device::current();
        let model = with_device(device.host(), || {
            Self::read_weights(config, path.as_ref(), packing)
        })?;
        model.set_device(device);
        Ok(model)
    }

    fn read_weights(
        mut config: LlamaConfig,
        path: &Path,
        packing: Option<Packing>,
    ) -> Result<Self, StoreError> {
        let misfit = |error: StateError| failure(path, error);
        let files = open_shards(path)?;
        let (mut places, mut shapes) = (BTreeMap::new(), StateDict::new());
        for file in &files {
            // Older files hold the rotary embedding's frequencies, which follow from the config.
            for array in (file.arrays().iter()).filter(|it| !it.name.ends_with(".inv_freq")) {
                if let Some(reason) = &array.unreadable {
                    return Err(refusal(path, format!("{:?}: {reason}", array.name)));
                }
                let corner = Vec::from_iter(array.shape.iter().map(|&size| 0..size.min(1)));
                let corner = file.read_region(&array.name, &corner)?;
                let kind = if corner.dtype().is_float() {
                    DType::F32
                } else {
                    corner.dtype()
                };
                // A view of one number lets the model check each name, shape and type.
                shapes.insert(
                    array.name.clone(),
                    corner.to_dtype(kind).expand(&array.shape[..]),
                );
                places.insert(array.name.as_str(), file);
            }
        }
        // Even a model with no weights takes time and memory for each block.
        if config.layers > places.len() {
            let (layers, held) = (config.layers, places.len());
            let reason = format!("it holds {held} tensors, too few for {layers} blocks");
            return Err(refusal(path, reason));
        }
        config.tied &= !places.contains_key("lm_head.weight");
        let mut model = skip_init(|| Self::new(config));
        StateCells::of(&model).check(&shapes).map_err(misfit)?;

        let mut layers = vec![(
            "model.embed_tokens".to_owned(),
            &mut model.model.embed_tokens,
        )];
        layers.extend(model.lm_head.as_mut().map(|head| ("lm_head".into(), head)));
        let tables = layers.len();
        layers.extend(linears(&mut model.model.layers));
        let mut matrices = Vec::new();
        for (number, (path, _)) in layers.iter().enumerate() {
            let name = format!("{path}.weight");
            let file = places.remove(name.as_str()).expect("it was checked");
            let packing = match packing {
                Some(Packing::Q4) if number < tables => Some(Packing::Q8),
                same => same,
            };
            matrices.push(Stored {
                file,
                array: file.array(&name)?,
                packing,
            });
        }
        let read = match packing {
            None => read_all(&matrices, |_, band, out: &mut [f32]| {
                out.copy_from_slice(band.to_data().as_slice().expect("a region is contiguous"));
                Ok(())
            }),
            Some(_) => read_all(&matrices, |matrix, band, out: &mut [u8]| {
                let reason = || format!("{:?} holds NaN or an infinity", matrix.array.name);
                let is_finite = matrix
                    .packing
                    .is_some_and(|it| Packed::write(band, it, out));
                is_finite
                    .then_some(())
                    .ok_or_else(|| refusal(path, reason()))
            }),
        };
        for ((tensor, matrix), (_, layer)) in read?.into_iter().zip(matrices).zip(layers) {
            match matrix.packing {
                Some(packing) => layer.set_packed(packing, tensor),
                None => layer.weight.set(tensor.reshape(&matrix.array.shape[..])),
            }
        }
        let mut state = model.state_dict();
        for (name, file) in places {
            state.insert(name.into(), file.read(name)?);
        }
        model.load_state_dict(&state).map_err(misfit)?;
        Ok(model)
    }
}

/// The linear layers of all the `blocks`, with their paths in a [`Llama`].
pub(super) fn linears(blocks: &mut [LlamaBlock]) -> Vec<(String, &mut Linear)> {
    let mut all = Vec::new();
    for (number, block) in blocks.iter_mut().enumerate() {
        let paths = LlamaBlock::LINEARS.map(|name| format!("model.layers.{number}.{name}"));
        all.extend(paths.into_iter().zip(block.linears_mut()));
    }
    all
}

pub(super) fn failure(path: &Path, cause: impl Into<Cause>) -> StoreError {
    StoreError {
        path: path.into(),
        cause: cause.into(),
    }
}

pub(super) fn refusal(path: &Path, reason: impl Display) -> StoreError {
    failure(path, Cause::Contents(reason.to_string()))
}

/// A matrix in a file, and how it is to be held.
struct Stored<'a> {
    file: &'a ArrayFile,
    array: &'a ArrayInfo,
    packing: Option<Packing>,
}

impl Stored<'_> {
    /// How many elements a row will have: floats, or bytes if it is packed.
    fn row_length(&self) -> usize {
        let inputs = self.array.shape[1];
        (self.packing).map_or(inputs, |packing| Packed::row_bytes(packing, inputs))
    }

    fn length(&self) -> usize {
        self.array.shape[0] * self.row_length()
    }
}

/// The elements of each of `matrices`, which `convert` makes from a band of rows at a time.
///
/// They are views of one allocation, which huge pages can cover. Decoding reads all of it for each token.
fn read_all<T: Element>(
    matrices: &[Stored],
    convert: impl Fn(&Stored, &Tensor, &mut [T]) -> Result<(), StoreError>,
) -> Result<Vec<Tensor>, StoreError> {
    let (size, line) = (
        matrices.iter().map(Stored::length).sum::<usize>(),
        64 / size_of::<T>(),
    );
    let mut all = vec![T::default(); size + line];
    #[cfg(feature = "tuned")]
    crate::tensor_ops::tuned::prefer_huge_pages(&mut all);
    // A vector that straddles two cache lines takes two loads.
    let (mut start, mut spans) = (all.as_ptr().align_offset(64).min(line), Vec::new());
    for matrix in matrices {
        let (inputs, row_length) = (matrix.array.shape[1], matrix.row_length());
        let rows = BAND.div_ceil(inputs);
        let bands = all[start..][..matrix.length()].chunks_mut(rows * row_length);
        for (first, out) in (0..).step_by(rows).zip(bands) {
            let region = [first..first + out.len() / row_length, 0..inputs];
            convert(
                matrix,
                &matrix.file.read_region(&matrix.array.name, &region)?,
                out,
            )?;
        }
        spans.push((start, matrix.length()));
        start += matrix.length();
    }
    let all = Tensor::from_vec(all, [size + line]);
    Ok(spans
        .into_iter()
        .map(|(start, length)| all.narrow(0, start, length))
        .collect())
}
