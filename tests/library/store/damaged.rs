//! Files that are cut short, that lie, or that hold what no tensor can.
//!
//! A loader that believed a claim here would run out of the memory that its test allows.

use std::fs;
use std::io::{Cursor, ErrorKind, Write};
use std::path::Path;

use matchstick::prelude::*;
use matchstick::store::{self, ArrayFile, Cause};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{FILE_NAMES, all_exact, assert_refused, load, named, sample, save, scratch};
use crate::process::within_memory;

fn npy_with(dictionary: &str, data: &[u8]) -> Vec<u8> {
    let length = (dictionary.len() as u16).to_le_bytes();
    [
        &b"\x93NUMPY\x01\x00"[..],
        &length,
        dictionary.as_bytes(),
        data,
    ]
    .concat()
}

fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    npy_with(
        &format!("{{'descr': {descr}, 'fortran_order': False, 'shape': ({shape}), }}\n"),
        data,
    )
}

fn safetensors(dtype: &str, shape: &str, claimed: u64, data: &[u8]) -> Vec<u8> {
    let json =
        format!(r#"{{"w":{{"dtype":"{dtype}","shape":[{shape}],"data_offsets":[0,{claimed}]}}}}"#);
    [
        &(json.len() as u64).to_le_bytes()[..],
        json.as_bytes(),
        data,
    ]
    .concat()
}

fn zipped(method: CompressionMethod, entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        let options = SimpleFileOptions::default().compression_method(method);
        archive.start_file(name, options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// `archive`, with every record of an entry's unpacked size changed to `size`.
fn claiming(mut archive: Vec<u8>, size: u32) -> Vec<u8> {
    for start in 0..archive.len() {
        for (signature, offset) in [(b"PK\x03\x04", 22), (b"PK\x01\x02", 24)] {
            if archive[start..].starts_with(signature) {
                archive[start + offset..][..4].copy_from_slice(&size.to_le_bytes());
            }
        }
    }
    archive
}

#[track_caller]
fn assert_unreadable(path: &Path, bytes: &[u8], cause: &str) {
    fs::write(path, bytes).unwrap();
    assert_refused(load(path), path, cause);
}

#[test]
fn a_missing_file_is_an_error_of_input() {
    for name in FILE_NAMES {
        let (_folder, path) = scratch(name);
        let error = load(&path).unwrap_err();
        assert_eq!(error.path, path);
        assert!(matches!(error.cause, Cause::Io(cause) if cause.kind() == ErrorKind::NotFound));
    }
}

#[test]
fn a_file_of_another_format_is_said_to_be_one() {
    for (name, other, cause) in [
        ("a.safetensors", "pair.npz", "not a safetensors file"),
        ("a.npy", "pair.npz", "does not begin as a .npy file"),
        ("a.npz", "f32.npy", "not a .npz file"),
    ] {
        let (_folder, path) = scratch(name);
        assert_unreadable(&path, &fs::read(sample(other)).unwrap(), cause);
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    for name in FILE_NAMES {
        let (_folder, path) = scratch(name);
        save(&path, &named([("array", Tensor::ones([2, 3]))])).unwrap();
        let whole = fs::read(&path).unwrap();
        for length in 0..whole.len() {
            fs::write(&path, &whole[..length]).unwrap();
            let cause = load(&path).unwrap_err().cause;
            assert!(
                matches!(cause, Cause::Contents(_)),
                "{name} at {length}: {cause}"
            );
        }
    }
}

#[test]
fn no_change_to_one_byte_panics_or_exhausts_memory() {
    within_memory(8, |folder| {
        for name in FILE_NAMES {
            let path = folder.join(name);
            save(&path, &named([("array", Tensor::ones([2, 3]))])).unwrap();
            let whole = fs::read(&path).unwrap();
            for (position, byte) in
                (0..whole.len()).flat_map(|i| [0, b'9', 0xff].map(|byte| (i, byte)))
            {
                let mut changed = whole.clone();
                changed[position] = byte;
                fs::write(&path, changed).unwrap();
                match load(&path) {
                    Err(error) => assert!(!error.to_string().contains("memory"), "{error}"),
                    // Only an archive has a checksum.
                    Ok(tensors) if name.ends_with("npz") => {
                        assert!(
                            tensors
                                .values()
                                .all(|array| array.to_vec::<f32>() == [1.0; 6])
                        );
                    }
                    Ok(_) => {}
                }
            }
        }
    });
}

#[test]
fn a_safetensors_header_is_checked_against_the_file() {
    within_memory(8, |folder| {
        let path = folder.join("a.safetensors");
        let ones = ["1"; 33].join(",");
        for (bytes, cause) in [
            (
                90_000_000_u64.to_le_bytes().to_vec(),
                "claims a header of 90000000 bytes",
            ),
            (vec![0xff; 20], "cut short"),
            (
                safetensors("F32", "250000000", 1_000_000_000, &[0; 4]),
                "claims 1000000000 bytes",
            ),
            (
                safetensors("F32", "1", 4, &[0; 5]),
                "claims 4 bytes of tensors, but it holds 5",
            ),
            (
                safetensors("F32", "250000000", 4, &[0; 4]),
                "header is not valid",
            ),
            (
                safetensors("F32", "4294967296,4294967296", 0, &[]),
                "overflow",
            ),
            (
                safetensors("F32", "0,4294967296,4294967296", 0, &[]),
                "too many elements",
            ),
            (safetensors("F32", "-1", 4, &[0; 4]), "header is not valid"),
            (
                safetensors("F32", &ones, 4, &[0; 4]),
                r#""w": a shape has 33 axes"#,
            ),
        ] {
            assert_unreadable(&path, &bytes, cause);
        }
        fs::write(&path, 100_000_001_u64.to_le_bytes()).unwrap();
        let file = fs::File::options().write(true).open(&path).unwrap();
        file.set_len(100_000_009).unwrap();
        assert_refused(load(&path), &path, "past the limit of 100000000");
    });
}

#[test]
fn an_npy_header_is_checked_against_the_file_alone_or_in_an_archive() {
    within_memory(8, |folder| {
        for (bytes, cause) in [
            (
                b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(),
                "past the limit of 10000",
            ),
            (b"\x93NUMPY\x04\x00".to_vec(), "version 4.0"),
            (
                npy("'<f4'", "250000000,", &[0; 4]),
                "claims 1000000000 bytes of elements, but it holds 4",
            ),
            (npy("'<f8'", "2305843009213693952,", &[]), "too large"),
            (
                npy("'<f4'", "0, 4294967296, 4294967296", &[]),
                "too many elements",
            ),
            (
                npy("'<f4'", &"1, ".repeat(33), &[0; 4]),
                "33 axes, and the limit is 32",
            ),
            (npy("'<f4'", "-1,", &[0; 4]), "header is not valid"),
            (npy("'<f4'", "1 1", &[0; 44]), "header is not valid"),
            (npy("'<f4'", &"(".repeat(9000), &[]), "header is not valid"),
            (
                npy_with("{'descr': '<f4', 'shape': ()}", &[0; 4]),
                "header is not valid",
            ),
        ] {
            assert_unreadable(&folder.join("a.npy"), &bytes, cause);
            let archive = zipped(CompressionMethod::Deflated, &[("x.npy", &bytes)]);
            assert_unreadable(&folder.join("a.npz"), &archive, cause);
        }
    });
}

#[test]
fn an_npy_header_may_be_spelt_as_other_writers_spell_it() {
    let (_folder, path) = scratch("a.npy");
    let expected = named([("array", Tensor::from_vec(vec![1_u8, 3, 2, 4], [2, 2]))]);
    for dictionary in [
        r#"{"shape":(2,2),"fortran_order":True,"descr":"u1"}"#,
        "{ 'descr' : '<u1' , 'fortran_order' : True , 'shape' : (2L, 2L, ) , }  \n",
    ] {
        fs::write(&path, npy_with(dictionary, &[1, 2, 3, 4])).unwrap();
        assert_eq!(all_exact(&load(&path).unwrap()), all_exact(&expected));
    }
}

#[test]
fn an_archive_that_lies_about_sizes_or_unpacks_too_far_is_refused() {
    within_memory(8, |folder| {
        let path = folder.join("a.npz");
        // The array's header and the archive agree on half a gigabyte that is not there.
        let hollow = npy("'|u1'", "500000000,", &[]);
        let size = hollow.len() as u32 + 500_000_000;
        for method in [CompressionMethod::Stored, CompressionMethod::Deflated] {
            let archive = zipped(method, &[("x.npy", &hollow)]);
            let cause = format!(r#""x": the archive claims {size} bytes"#);
            assert_unreadable(&path, &claiming(archive, size), &cause);
        }
        let zeros = npy("'|u1'", "1000000,", &vec![0; 1_000_000]);
        let archive = zipped(CompressionMethod::Deflated, &[("x.npy", &zeros)]);
        assert_unreadable(&path, &claiming(archive.clone(), 100), "cannot be unpacked");
        assert_unreadable(
            &path,
            &claiming(archive, 2_000_000_000),
            "would unpack to 2000000000",
        );
        // The limit is on the sum.
        let archive = zipped(
            CompressionMethod::Deflated,
            &[("x.npy", &zeros), ("y.npy", &zeros)],
        );
        assert_unreadable(
            &path,
            &claiming(archive, 600_000_000),
            "would unpack to 1200000000",
        );
    });
}

#[test]
#[ignore = "deflates more than a gigabyte"]
fn an_archive_too_compressed_to_load_is_not_saved() {
    let (_folder, path) = scratch("a.npz");
    let zeros = Tensor::zeros(1 << 20);
    let tensors = (0..257).map(|i| (i.to_string(), zeros.clone())).collect();
    assert_refused(
        store::save_npz_deflated(&path, &tensors),
        &path,
        "save it uncompressed",
    );
    assert!(!path.exists());
}

#[test]
fn an_archive_may_hold_folders_but_needs_arrays_of_distinct_names() {
    let (_folder, path) = scratch("a.npz");
    let (array, method) = (npy("'|u1'", "", &[7]), CompressionMethod::Stored);
    fs::write(&path, zipped(method, &[("in/", &[]), ("in/x.npy", &array)])).unwrap();
    assert_eq!(load(&path).unwrap()["in/x"].item(), 7.0);
    let twice = zipped(method, &[("x.npy", &array), ("x", &array)]);
    assert_unreadable(&path, &twice, r#"two arrays called "x""#);
    let stray = zipped(method, &[("notes.txt", b"not an array")]);
    assert_unreadable(&path, &stray, r#""notes.txt": it does not begin as a .npy"#);
}

#[test]
fn what_follows_an_array_is_ignored() {
    let (_folder, path) = scratch("a.npy");
    let (first, archive) = (npy("'|u1'", "2,", &[7, 8]), path.with_extension("npz"));
    for rest in [npy("'<f4'", "", &[0; 4]), b"\n".to_vec()] {
        let bytes = [&first[..], &rest].concat();
        fs::write(&path, &bytes).unwrap();
        let members = [("array.npy", &bytes[..])];
        fs::write(&archive, zipped(CompressionMethod::Deflated, &members)).unwrap();
        for path in [&path, &archive] {
            assert_eq!(load(path).unwrap()["array"].to_vec::<u8>(), [7, 8]);
            let file = ArrayFile::open(path).unwrap();
            assert_eq!(file.read("array").unwrap().to_vec::<u8>(), [7, 8]);
        }
    }
}

#[test]
fn notes_beside_the_arrays_of_an_archive_are_listed_and_not_loaded() {
    let (_folder, path) = scratch("a.npz");
    let (array, method) = (npy("'|u1'", "", &[7]), CompressionMethod::Stored);
    let members = [
        ("metadata.json", &b"{}"[..]),
        ("__MACOSX/._x.npy", b"\0\x05\x16\x07\0\x02\0\0"),
        ("title.npy", &npy("'<U1'", "", b"a\0\0\0")),
        ("settings.npy", &npy("'|O'", "", b"a pickle")),
        ("x.npy", &array),
        ("y", &array),
    ];
    fs::write(&path, zipped(method, &members)).unwrap();
    let seven = || Tensor::from_vec(vec![7_u8], ());
    let expected = named([("x", seven()), ("y", seven())]);
    assert_eq!(all_exact(&load(&path).unwrap()), all_exact(&expected));
    let file = ArrayFile::open(&path).unwrap();
    assert_eq!(file.arrays().len(), members.len());
    assert_eq!(file.read("x").unwrap().item(), 7.0);
    assert_refused(file.read("metadata.json"), &path, "not begin as a .npy");

    // Damage to an array does not make a note of it.
    let cut = zipped(method, &[("x.npy", &array), ("y.npy", &array[1..])]);
    assert_unreadable(&path, &cut, r#""y": it does not begin as a .npy"#);
    let mut changed = zipped(method, &[("x.npy", &array), ("y.npy", &array)]);
    let code = changed.windows(3).position(|it| it == b"|u1").unwrap();
    changed[code + 1] = b'U';
    assert_unreadable(&path, &changed, r#""x": it cannot be unpacked"#);
}

#[test]
fn types_and_values_that_no_tensor_can_hold_are_named() {
    let (_folder, path) = scratch("a.npy");
    let too_large = (1_u64 << 63).to_le_bytes();
    for (descr, cause) in [
        ("'<u8'", "the u64 9223372036854775808 does not fit"),
        ("'<c32'", r#""<c32" (complex numbers) is not supported"#),
        ("'|O'", "Python objects"),
        ("'<U2'", "text"),
        ("'<M8[ns]'", r#""<M8[ns]" is not supported"#),
        ("'<f16'", r#""<f16" is not supported"#),
        ("[('a', '<f4'), ('b', '<f4')]", "structured arrays"),
    ] {
        assert_unreadable(&path, &npy(descr, "1,", &too_large), cause);
    }
    for (dtype, shape, cause) in [
        (
            "U64",
            "1",
            r#""w": the u64 9223372036854775808 does not fit"#,
        ),
        ("C64", "1", r#""w": the element type C64 is not supported"#),
        ("F8_E4M3", "8", "F8_E4M3 is not supported"),
        ("F128", "1", "F128"),
    ] {
        let bytes = safetensors(dtype, shape, 8, &too_large);
        assert_unreadable(&path.with_extension("safetensors"), &bytes, cause);
    }
}
