//! Files that h5py wrote, and h5py reading ours.

use std::path::Path;
use std::process::Command;

use matchstick::prelude::*;
use matchstick::store::hdf5::{Complex, File};
use matchstick::store::{StoreError, load_hdf5, load_npz};
use matchstick::tensor_data::TensorData;

use super::super::{assert_refused, exact, sample, scratch};
use super::{counting, plain};

#[test]
fn the_samples_hold_what_h5py_put_in_them() {
    let sevens = |count: u32| Vec::from_iter((0..count).map(|i| f64::from(7 * i % 23)));
    let pairs = vec![0., 0., 7., 1., 14., 2.];
    for (file, expected) in [
        (
            "gzip.h5",
            vec![
                ("a", vec![6, 5], sevens(30)),
                ("group/b", vec![4], sevens(4)),
                ("scalar", vec![], vec![2.5]),
            ],
        ),
        (
            "complex.h5",
            vec![
                ("compound", vec![3, 2], pairs.clone()),
                ("trailing", vec![3, 2], pairs),
            ],
        ),
    ] {
        let tensors = load_hdf5(sample(file)).unwrap();
        let got =
            (tensors.iter()).map(|(name, x)| (&name[..], x.shape().to_vec(), x.to_vec::<f64>()));
        assert_eq!(Vec::from_iter(got), expected);
    }
    let file = File::open(sample("complex.h5")).unwrap();
    for (name, complex) in [
        ("compound", Complex::Compound),
        ("trailing", Complex::LastAxis),
    ] {
        let info = file.info(name).unwrap();
        assert_eq!(
            (info.complex, info.dtype),
            (Some(complex), Some(DType::F64))
        );
        assert_eq!(
            (info.shape, &info.stored_type[..]),
            (vec![3, 2], "complex f64")
        );
        let (imaginary, _) = file
            .read_slice::<f32>(name, &[(1..3).into(), (1..2).into()])
            .unwrap();
        assert_eq!(imaginary.to_vec(), [1., 2.]);
    }
}

#[test]
#[ignore = "needs Python with h5py"]
fn python_reads_our_files_and_we_read_its() {
    let (folder, ours) = scratch("ours.h5");
    File::create(&ours, write_ours).unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/library/store/hdf5/exchange.py");
    let output = Command::new("python3")
        .arg(script)
        .arg(folder.path())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );

    let theirs = folder.path().join("theirs.h5");
    let (got, expected) = (
        load_hdf5(&theirs).unwrap(),
        load_npz(theirs.with_extension("npz")).unwrap(),
    );
    assert_eq!(Vec::from_iter(got.keys()), Vec::from_iter(expected.keys()));
    for (name, tensor) in &expected {
        assert!(exact(&got[name]) == exact(tensor), "{name}");
    }
    check_others(&theirs).unwrap();
    check_refused(&folder.path().join("refused.h5")).unwrap();
}

fn write_ours(file: &mut File) -> Result<(), StoreError> {
    let matrix = counting::<f32>(&[4, 6]);
    let (stepped, turned) = (
        matrix.slice(1, 1..6, 2).unwrap(),
        matrix.transpose(0, 1).unwrap(),
    );
    file.write("types/f32", &matrix, plain())?;
    file.write("types/f64", &counting::<f64>(&[4, 6]), plain())?;
    file.write("types/i16", &counting::<i16>(&[4, 6]), plain())?;
    file.write("types/u64", &counting::<u64>(&[4, 6]), plain())?;
    file.write(
        "types/bool",
        &TensorData::new(vec![true, false], [2]).unwrap(),
        plain(),
    )?;
    file.write("stepped", &stepped, plain().deflate(4))?;
    file.write("größe", &turned, plain())?;
    file.write("scalar", &counting::<u8>(&[]), plain().deflate(4))?;
    file.write("empty", &counting::<u8>(&[3, 0]), plain().deflate(4))?;
    for (name, complex) in [
        ("compound", Complex::Compound),
        ("trailing", Complex::LastAxis),
    ] {
        file.write(name, &counting::<f64>(&[2, 2]), plain().complex(complex))?;
    }
    file.write_text_attribute("types", "unit", "µm")?;
    file.write_attribute("/", "turned", &turned)
}

fn check_others(path: &Path) -> Result<(), StoreError> {
    let file = File::open(path)?;
    let listed = file.list()?;
    let unreadable = listed.iter().filter(|array| array.unreadable.is_some());
    assert_eq!(
        Vec::from_iter(unreadable.map(|array| format!("{}: {}", array.name, array.stored_type))),
        [
            "by way of external: link",
            "bytes: text",
            "dangling: link",
            "external: link",
            "loop: link",
            "record: compound",
            "reference: reference",
            "text: text",
        ]
    );
    for name in ["external/f32", "by way of external"] {
        assert_refused(file.read::<f32>(name), path, "another file is not followed");
    }
    assert!(!file.read::<i32>("big/root/big/i4")?.1.converted);
    assert_eq!(file.info("big/f2")?.stored_type, "f16");
    for (name, text) in [
        ("variable", "µm"),
        ("padded", "µm"),
        ("fixed", "abc"),
        ("blank", ""),
    ] {
        assert_eq!(file.read_text_attribute("/", name)?, text);
    }
    assert_refused(
        file.read_text_attribute("/", "list"),
        path,
        "not a single string",
    );
    assert_eq!(file.read_attribute::<i32>("/", "big", 1)?.to_vec(), [1, -2]);
    assert_eq!(
        file.read_attribute::<f64>("/", "complex", 1)?.to_vec(),
        [1., 2.]
    );
    assert_eq!(
        file.read_attribute::<bool>("/", "truth", 0)?.to_vec(),
        [true]
    );
    Ok(())
}

fn check_refused(path: &Path) -> Result<(), StoreError> {
    let file = File::open(path)?;
    assert_eq!(file.list()?.len(), 9);
    assert_eq!(file.read::<f64>("fine")?.0.to_vec(), [1.]);
    for (name, cause) in [
        ("lzf", r#"the filter "lzf", number 32000"#),
        ("too large", "does not fit in i64"),
        ("too large, little", "does not fit in i64"),
        ("tiny chunks", "span 16777216 chunks"),
        ("huge chunk", "take 2147483648 bytes"),
        ("raw", "kept elsewhere"),
        ("virtual", "kept elsewhere"),
    ] {
        assert_refused(file.read::<i64>(name), path, cause);
    }
    let mut spaced = TensorData::with_strides(vec![0_u32; 3], [2], [2], 0).unwrap();
    assert_refused(
        file.read_into("negative", &mut spaced),
        path,
        "does not fit in u32",
    );
    assert_refused(file.read::<u16>("negative"), path, "does not fit in u16");
    assert_refused(file.read::<u64>("negative"), path, "does not fit in u64");
    assert_refused(load_hdf5(path), path, "\"huge chunk\"");
    Ok(())
}
