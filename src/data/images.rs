//! Labelled images.

use std::path::{Path, PathBuf};

use super::{DataError, read_idx};
use crate::tensor::Tensor;

/// Images, and the class of each.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ImageSet {
    /// `[count, channels, height, width]` of f32, from 0 for black to 1 for white.
    pub images: Tensor,
    /// `[count]` of i64.
    pub labels: Tensor,
}

impl ImageSet {
    /// Pairs `[count, channels, height, width]` images with `[count]` labels.
    ///
    /// # Panics
    ///
    /// If their shapes are not those.
    #[track_caller]
    pub fn new(images: Tensor, labels: Tensor) -> Self {
        assert!(
            images.dims() == 4 && labels.shape() == &images.shape()[..1],
            "cannot pair images of {:?} with labels of {:?}",
            images.shape(),
            labels.shape()
        );
        Self { images, labels }
    }
}

/// Images to train on, and others to test on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ImageData {
    /// The images to learn from.
    pub train: ImageSet,
    /// The images held back.
    pub test: ImageSet,
    /// One more than the highest label.
    pub classes: usize,
}

impl ImageData {
    /// Reads the four IDX files of MNIST, or of a data set that is laid out like it.
    ///
    /// They are `train-images-idx3-ubyte`, `train-labels-idx1-ubyte`, `t10k-images-idx3-ubyte` and
    /// `t10k-labels-idx1-ubyte`. Each may end in `.gz`, and may have a dot before `idx`.
    ///
    /// # Errors
    ///
    /// If a file is missing or damaged, or does not match the others.
    pub fn from_mnist_folder(folder: impl AsRef<Path>) -> Result<Self, DataError> {
        let folder = folder.as_ref();
        if !folder.is_dir() {
            return Err(DataError::new(folder, "there is no such folder"));
        }
        // All four are found before any is read, so that a missing one is reported at once.
        let find_pair = |part| {
            Ok([
                find(folder, part, "images", 3)?,
                find(folder, part, "labels", 1)?,
            ])
        };
        let (train_files, test_files) = (find_pair("train")?, find_pair("t10k")?);
        let (train, test) = (read_set(&train_files)?, read_set(&test_files)?);
        let (size, test_size) = (&train.images.shape()[2..], &test.images.shape()[2..]);
        if size != test_size {
            let other = train_files[0].display();
            let reason = format!("its images are {test_size:?}, but those of {other} are {size:?}");
            return Err(DataError::new(&test_files[0], reason));
        }
        let labels = [&train, &test]
            .into_iter()
            .flat_map(|set| set.labels.to_vec::<i64>());
        let classes = labels.max().unwrap_or(0) as usize + 1;
        Ok(Self {
            train,
            test,
            classes,
        })
    }
}

fn find(folder: &Path, part: &str, kind: &str, rank: usize) -> Result<PathBuf, DataError> {
    let path = |gap, end| folder.join(format!("{part}-{kind}{gap}idx{rank}-ubyte{end}"));
    let candidates = [
        path("-", ""),
        path(".", ""),
        path("-", ".gz"),
        path(".", ".gz"),
    ];
    let found = candidates.into_iter().find(|path| path.is_file());
    found
        .ok_or_else(|| DataError::new(&path("-", ""), "there is no such file, with or without .gz"))
}

fn read_set([images_path, labels_path]: &[PathBuf; 2]) -> Result<ImageSet, DataError> {
    let (pixels, labels) = (read_idx(images_path)?, read_idx(labels_path)?);
    let &[count @ (1..), height @ (1..), width @ (1..)] = pixels.shape() else {
        let shape = pixels.shape();
        let reason = format!("its shape is {shape:?}, not [count, height, width] with no zeros");
        return Err(DataError::new(images_path, reason));
    };
    if labels.shape() != [count] {
        let (shape, other) = (labels.shape(), images_path.display());
        let reason = format!(
            "its shape is {shape:?}, not a label for each of the {count} images of {other}"
        );
        return Err(DataError::new(labels_path, reason));
    }
    let pixels = pixels
        .storage()
        .iter()
        .map(|&pixel| f32::from(pixel) / 255.0);
    let labels = labels.storage().iter().map(|&label| i64::from(label));
    Ok(ImageSet {
        images: Tensor::from_vec(pixels.collect(), [count, 1, height, width]),
        labels: Tensor::from_vec(labels.collect(), count),
    })
}
