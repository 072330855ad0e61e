//! Small files to look at, for someone who has none.

use std::path::PathBuf;

use anyhow::Result;
use matchstick::nn::StateDict;
use matchstick::prelude::*;
use matchstick::store::save_arrays;

use crate::common::Common;

/// Writes the same made-up readings in each format that this build has.
pub fn write(common: &Common) -> Result<Vec<PathBuf>> {
    common.prepare()?;
    // Every other column, so that HDF5 is given a view with gaps in it.
    let readings = Tensor::randn([5, 8]).slice(1, 0, 8, 2);
    let labels = readings.argmax(1);
    let one = StateDict::from([("readings".into(), readings.clone())]);
    let both = StateDict::from([("readings".into(), readings), ("label".into(), labels)]);
    let formats = [
        ("npy", &one, true),
        ("npz", &both, true),
        ("safetensors", &both, true),
        ("beton", &both, true),
        ("h5", &both, cfg!(feature = "hdf5")),
        ("b2nd", &one, cfg!(feature = "blosc2")),
    ];
    let mut paths = Vec::new();
    for (extension, tensors, _) in formats.into_iter().filter(|&(.., is_built)| is_built) {
        let path = common.out.join(format!("inspect-sample.{extension}"));
        save_arrays(&path, tensors)?;
        paths.push(path);
    }
    Ok(paths)
}
