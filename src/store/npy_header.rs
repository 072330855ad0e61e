//! The header of a `.npy` file: a magic string, a version, a length, and a Python dictionary.
//!
//! ```text
//! {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
//! ```
//!
//! The dictionary always has these three keys, so it takes no general parser of Python.

use std::io::Read;

use super::elements::{ByteOrder, Encoding};
use super::error::require;
use super::{ArrayInfo, Cause};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// Stands for a list of fields, where other arrays have one type.
const STRUCTURED: &str = "structured";

/// The longest dictionary that NumPy itself reads by default.
const MAX_DICTIONARY_BYTES: u64 = 10_000;

/// NumPy's codes: a letter for the kind, and then the size in bytes.
const TYPES: [(&str, Encoding); 12] = [
    ("b1", Encoding::BOOL),
    ("u1", Encoding::U8),
    ("u2", Encoding::U16),
    ("u4", Encoding::U32),
    ("u8", Encoding::U64),
    ("i1", Encoding::I8),
    ("i2", Encoding::I16),
    ("i4", Encoding::I32),
    ("i8", Encoding::I64),
    ("f2", Encoding::F16),
    ("f4", Encoding::F32),
    ("f8", Encoding::F64),
];

pub(super) struct NpyHeader {
    /// The element type, in NumPy's notation.
    descr: String,
    /// Whether the first axis varies fastest, and not the last.
    pub fortran: bool,
    pub shape: Vec<usize>,
}

impl NpyHeader {
    /// Whether each element is two numbers, which a tensor holds along a last axis of 2.
    pub fn is_complex(&self) -> bool {
        self.descr.ends_with("c8") || self.descr.ends_with("c16")
    }

    /// Whether it holds no plain numbers at all, but text, bytes, objects, times or records.
    pub fn is_not_numeric(&self) -> bool {
        let code = self.descr.trim_start_matches(['<', '>', '|', '=']);
        self.descr == STRUCTURED || code.starts_with(['S', 'U', 'V', 'O', 'M', 'm'])
    }

    /// How each number is held.
    pub fn number(&self) -> Result<(ByteOrder, Encoding), Cause> {
        require!(
            self.descr != STRUCTURED,
            "structured arrays are not supported"
        );
        parse_type(&self.descr.replace("c8", "f4").replace("c16", "f8"))
    }

    /// The shape as a tensor.
    pub fn tensor_shape(&self) -> Vec<usize> {
        let pair = self.is_complex().then_some(2);
        self.shape.iter().copied().chain(pair).collect()
    }

    pub fn describe(&self, name: &str) -> ArrayInfo {
        let (number, kind) = (
            self.number(),
            if self.is_complex() { "complex " } else { "" },
        );
        ArrayInfo {
            name: name.into(),
            shape: self.tensor_shape(),
            stored_type: match &number {
                Ok((_, encoding)) => format!("{kind}{encoding}").to_lowercase(),
                Err(_) => self.descr.clone(),
            },
            unreadable: number.err().map(|cause| cause.to_string()),
        }
    }
}

/// NumPy's name for a little-endian type, such as `<f4`.
pub(super) fn type_code(encoding: Encoding) -> String {
    let known = TYPES.iter().find(|(_, known)| *known == encoding);
    let (code, _) = known.expect("NumPy has each of a tensor's types");
    let order = if encoding.bitsize() == 8 { '|' } else { '<' };
    format!("{order}{code}")
}

/// The header of a little-endian, row-major array.
pub(super) fn header_bytes(encoding: Encoding, shape: &[usize]) -> Vec<u8> {
    let code = type_code(encoding);
    let sizes = match shape {
        [size] => format!("{size},"),
        _ => Vec::from_iter(shape.iter().map(usize::to_string)).join(", "),
    };
    let text = format!("{{'descr': '{code}', 'fortran_order': False, 'shape': ({sizes}), }}");
    // Ten bytes come before the text, and a newline after. The elements start at a multiple of 64.
    let width = (text.len() + 11).next_multiple_of(64) - 11;
    let text = format!("{text:width$}\n");
    [
        MAGIC,
        &[1, 0],
        &(text.len() as u16).to_le_bytes(),
        text.as_bytes(),
    ]
    .concat()
}

pub(super) fn read_header(reader: &mut dyn Read) -> Result<NpyHeader, Cause> {
    let mut next = |count: u64| {
        let mut bytes = Vec::new();
        reader.take(count).read_to_end(&mut bytes)?;
        require!(
            bytes.len() as u64 == count,
            "it is cut short inside its header"
        );
        Ok(bytes)
    };
    require!(next(6)? == MAGIC, "it does not begin as a .npy file does");
    let version = next(2)?;
    let (major, minor) = (version[0], version[1]);
    require!(
        (1..=3).contains(&major) && minor == 0,
        "version {major}.{minor} of the .npy format is not supported"
    );
    let length = next(if major == 1 { 2 } else { 4 })?;
    let length = (length.iter().rev()).fold(0, |sum, &byte| sum * 256 + u64::from(byte));
    require!(
        length <= MAX_DICTIONARY_BYTES,
        "its header of {length} bytes is past the limit of {MAX_DICTIONARY_BYTES}"
    );
    let mut text = String::from_utf8_lossy(&next(length)?).replace('"', "'");
    if let Some(start) = text.find("[(")
        && let Some(length) = text[start..].rfind(']')
    {
        text.replace_range(start..=start + length, &format!("'{STRUCTURED}'"));
    }
    let invalid = || Cause::Contents(format!("its header is not valid: {:?}", text.trim()));
    let (descr, fortran, shape) = parse_dictionary(&text).ok_or_else(invalid)?;
    Ok(NpyHeader {
        descr: descr.into(),
        fortran,
        shape,
    })
}

/// The values of `descr`, `fortran_order` and `shape`, which may come in any order.
fn parse_dictionary(text: &str) -> Option<(&str, bool, Vec<usize>)> {
    let mut rest = text.trim().strip_prefix('{')?.strip_suffix('}')?.trim();
    let (mut descr, mut fortran, mut shape) = (None, None, None);
    while !rest.is_empty() {
        let (key, after) = rest.split_once(':')?;
        // A tuple has commas of its own.
        let end = match after.trim_start().starts_with('(') {
            true => after.find(')')? + 1,
            false => after.find(',').unwrap_or(after.len()),
        };
        match (key.trim(), after[..end].trim()) {
            ("'descr'", value) => descr = value.strip_prefix('\'')?.strip_suffix('\''),
            ("'fortran_order'", "True") => fortran = Some(true),
            ("'fortran_order'", "False") => fortran = Some(false),
            ("'shape'", value) => shape = parse_shape(value),
            _ => return None,
        }
        rest = after[end..].trim_start_matches([',', ' ', '\n']);
    }
    Some((descr?, fortran?, shape?))
}

fn parse_shape(tuple: &str) -> Option<Vec<usize>> {
    let sizes = tuple.strip_prefix('(')?.strip_suffix(')')?.trim();
    // Python 2 put an L after a long integer.
    let parse = |size: &str| size.trim().trim_end_matches('L').parse().ok();
    sizes.split_terminator(',').map(parse).collect()
}

pub(super) fn parse_type(descr: &str) -> Result<(ByteOrder, Encoding), Cause> {
    let order = match descr.starts_with('>') {
        true => ByteOrder::Big,
        false => ByteOrder::Little,
    };
    let code = descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr);
    if let Some(&(_, encoding)) = TYPES.iter().find(|(known, _)| *known == code) {
        return Ok((order, encoding));
    }
    let kind = match code.chars().next() {
        Some('c') => " (complex numbers)",
        Some('O') => " (Python objects)",
        Some('S' | 'U') => " (text)",
        _ => "",
    };
    Err(Cause::Contents(format!(
        "the element type {descr:?}{kind} is not supported"
    )))
}
