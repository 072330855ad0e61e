//! Exchanging files with Python-Blosc2, whose side is `exchange.py`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use matchstick::prelude::*;
use matchstick::store::blosc2::{Array, Config, Storage, with_config};
use matchstick::store::chunks::{EvalOptions, Expr, indices_in, shape_of};
use matchstick::store::{load_b2nd, load_npy, save_b2nd, save_npy};

use super::damaged::fuzz;
use super::settings::{CODECS, FILTERS};
use super::{assert_says, config, pattern};
use crate::store::{assert_refused, exact};

fn python(verb: &str, folder: &Path) -> String {
    let script =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/library/store/blosc2/exchange.py");
    let output = Command::new("python3")
        .arg(script)
        .arg(verb)
        .arg(folder)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// The arrays in `folder` that have a `.npy` file of their elements beside them.
fn pairs(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let expected = paths.filter(|path| path.extension().unwrap() == "npy");
    expected.map(|path| path.with_extension("b2nd")).collect()
}

#[test]
#[ignore = "needs Python with blosc2"]
fn python_reads_what_we_write_and_we_read_what_it_writes() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let written: usize = python("write", folder).trim().parse().unwrap();
    assert_eq!(pairs(folder).len(), written);
    for path in pairs(folder) {
        read_theirs(&path);
    }
    read_the_odd_ones(folder);
    change_theirs(folder);
    write_ours(folder);
    assert_eq!(
        python("check", folder).trim(),
        pairs(folder).len().to_string()
    );
    assert_eq!(
        load_b2nd(folder.join("ours-grown.b2nd"))
            .unwrap()
            .to_vec::<f32>(),
        [1., 7., 1., 9.]
    );
}

fn read_theirs(path: &Path) {
    let expected = load_npy(path.with_extension("npy")).unwrap();
    assert!(
        exact(&load_b2nd(path).unwrap()) == exact(&expected),
        "{path:?}"
    );
    let array = Array::open(path).unwrap();
    let region = Vec::from_iter(array.shape().iter().map(|length| length / 2..*length));
    let axes = region.iter().enumerate();
    let half = axes.fold(expected.clone(), |part, (axis, range)| {
        part.narrow(axis, range.start, range.len())
    });
    assert!(
        exact(&array.read(&region).unwrap()) == exact(&half),
        "{path:?}"
    );
    let streamed = Expr::source(&array)
        .to_tensor(&EvalOptions::default())
        .unwrap();
    assert!(
        exact(&streamed) == exact(&expected.to_dtype(streamed.dtype())),
        "{path:?}"
    );
    if path
        .file_name()
        .unwrap()
        .to_str()
        .unwrap()
        .starts_with("codec")
    {
        assert!(fuzz(&fs::read(path).unwrap(), 20) > 0, "{path:?}");
    }
}

fn read_the_odd_ones(folder: &Path) {
    for (name, cause) in [
        (
            "structured",
            "the structured type [('a', '<i4'), ('b', '<f8')]",
        ),
        ("text", "(text)"),
        ("schunk", "a plain super-chunk"),
        ("lazy", "lazy expressions"),
        ("huge", "too large to hold at once"),
        ("missing-chunk", "00000001.chunk"),
    ] {
        let path = folder.join(format!("{name}.b2nd"));
        assert_refused(load_b2nd(&path), &path, cause);
    }
    let huge = Array::open(folder.join("huge.b2nd")).unwrap();
    let corner = huge
        .read(&[999_999..1_000_000, 999_997..1_000_000])
        .unwrap();
    assert_eq!(corner.to_vec::<f32>(), [0.0; 3]);
    let unset = load_b2nd(folder.join("uninit.b2nd")).unwrap();
    assert_eq!(exact(&unset), exact(&Tensor::zeros([30, 20])));
    let mut narrow = Array::open_mut(folder.join("type-little-i4.b2nd")).unwrap();
    assert_says(
        narrow.write(&[0..1, 0..1], &pattern(&[1, 1], DType::I64)),
        "the exact type",
    );
}

fn change_theirs(folder: &Path) {
    for name in [
        "noted",
        "sparse",
        "sparse-zeros",
        "zeros",
        "full",
        "type-little-c8",
    ] {
        let path = folder.join(format!("{name}.b2nd"));
        let mut array = Array::open_mut(&path).unwrap();
        assert_refused(Array::open_mut(&path), &path, "it is open for writing");
        let region = Vec::from_iter(array.shape().iter().map(|&length| length / 3..length));
        let (new, mut expected) = (
            Tensor::randn(shape_of(&region)),
            array.to_tensor().unwrap().to_data::<f32>(),
        );
        array.write(&region, &new).unwrap();
        for (index, value) in indices_in(&region).zip(new.to_vec()) {
            expected.set(&index, value).unwrap();
        }
        save_npy(path.with_extension("npy"), &expected.into()).unwrap();
    }
}

fn write_ours(folder: &Path) {
    let mut count = 0;
    let mut write = |config: Config, tensor: &Tensor, shapes: Option<[[usize; 2]; 2]>| {
        count += 1;
        let path = folder.join(format!("ours-{count}.b2nd"));
        let storage = Storage::file(&path);
        let storage = shapes.map_or(storage.clone(), |[chunk, block]| {
            storage.shapes(chunk, block)
        });
        with_config(config, || Array::from_tensor(tensor, &storage).unwrap()).unwrap();
        save_npy(path.with_extension("npy"), tensor).unwrap();
    };
    let smooth = Tensor::from_vec(
        Vec::from_iter((0..60_000).map(|i| i as f32 / 7.0)),
        [200, 300],
    );
    for (codec, filters) in CODECS
        .into_iter()
        .flat_map(|codec| FILTERS.map(|filters| (codec, filters)))
    {
        let config = config(|c| (c.codec, c.filters) = (codec, filters.to_vec()));
        write(config, &smooth.narrow(0, 0, 50), Some([[30, 128], [8, 50]]));
    }
    for tensor in [&smooth, &Tensor::zeros([200, 300]), &Tensor::ones([2, 3])] {
        write(config(|c| c.dictionary = true), tensor, None);
        write(config(|c| c.level = 0), tensor, None);
    }
    // The largest chunk that may have a dictionary.
    let shapes = Some([[160, 1024], [16, 1024]]);
    write(
        config(|c| c.dictionary = true),
        &Tensor::rand([160, 1024]),
        shapes,
    );
    write(Config::default(), &smooth, Some([[2, 10], [1, 10]]));
    let shapes: [&[usize]; 5] = [&[], &[0], &[3, 0, 2], &[5, 6, 7], &[1; 16]];
    for dtype in [DType::F32, DType::F64, DType::I64, DType::U8, DType::Bool] {
        for shape in shapes {
            write(Config::default(), &pattern(shape, dtype), None);
        }
    }
    let zeros = folder.join("ours-zeros.b2nd");
    Array::zeros(
        [9, 5],
        DType::F32,
        &Storage::file(&zeros).shapes([2, 2], [1, 2]),
    )
    .unwrap();
    save_npy(zeros.with_extension("npy"), &Tensor::zeros([9, 5])).unwrap();
    save_b2nd(folder.join("ours-grown.b2nd"), &Tensor::ones([3])).unwrap();
}
