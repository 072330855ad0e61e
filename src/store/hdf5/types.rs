//! The types of elements, in a file and in memory.

use std::fmt;

use hdf5_metno::datatype::CompoundMember;
use hdf5_metno::{Datatype, H5Type};
use hdf5_metno_sys::h5t::H5T_class_t;

use super::ffi;
use crate::store::Cause;
use crate::store::error::require;
use crate::tensor_ops::DType;

/// The members of a complex compound.
pub(super) const PARTS: [&str; 2] = ["r", "i"];

/// The attribute that marks a last axis as the parts of complex numbers.
pub(super) const COMPLEX_MARK: &str = "__complex__";

/// How a file holds complex numbers. In memory they always have a last axis of 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Complex {
    /// Each element is a compound of `r` and `i`, as in h5py and Julia.
    Compound,
    /// A last axis of 2, and the attribute `__complex__`, as in TRIQS.
    LastAxis,
}

/// A type that can go to and from a file: `bool`, `f32`, `f64`, or an integer of up to 64 bits.
pub trait Number: Native {}

/// What the library needs of a [`Number`]. Other crates cannot name it, so they can add no more.
pub trait Native: H5Type + Copy + Default {
    const KIND: NumberKind;

    /// Whether it would mean something else under the other rule for signs.
    fn has_top_bit(self) -> bool;
}

/// A type of number, whatever its byte order. The figure is its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    Bool,
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

macro_rules! numbers {
    ($kind:ident: $($type:ty),+) => {$(
        impl Number for $type {}
        impl Native for $type {
            const KIND: NumberKind = NumberKind::$kind(size_of::<Self>());

            fn has_top_bit(self) -> bool {
                self.to_be_bytes()[0] >= 0x80
            }
        }
    )+};
}
numbers!(Signed: i8, i16, i32, i64);
numbers!(Unsigned: u8, u16, u32, u64);
numbers!(Float: f32, f64);

impl Number for bool {}
impl Native for bool {
    const KIND: NumberKind = NumberKind::Bool;

    fn has_top_bit(self) -> bool {
        false
    }
}

impl NumberKind {
    /// Conversions stay within a class.
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Bool => "bools",
            Self::Signed(_) | Self::Unsigned(_) => "integers",
            Self::Float(_) => "floats",
        }
    }

    /// What a tensor holds it as.
    pub(super) fn dtype(self) -> DType {
        match self {
            Self::Bool => DType::Bool,
            Self::Unsigned(1) => DType::U8,
            Self::Signed(_) | Self::Unsigned(_) => DType::I64,
            Self::Float(..=4) => DType::F32,
            Self::Float(_) => DType::F64,
        }
    }
}

impl fmt::Display for NumberKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(f, "bool"),
            Self::Signed(bytes) => write!(f, "i{}", bytes * 8),
            Self::Unsigned(bytes) => write!(f, "u{}", bytes * 8),
            Self::Float(bytes) => write!(f, "f{}", bytes * 8),
        }
    }
}

/// What each element of a data set or an attribute is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StoredType {
    Real(NumberKind),
    /// A compound of [`PARTS`].
    Pair(NumberKind),
    /// Not a number, with a word for what it is.
    Other(&'static str),
}

impl StoredType {
    /// Refuses a type whose bits lie outside its bytes, which the C library would go and read.
    pub fn of(datatype: &Datatype) -> Result<Self, Cause> {
        let bytes = datatype.size();
        Ok(match ffi::class(datatype) {
            H5T_class_t::H5T_INTEGER if bytes <= 16 => match datatype.integer_layout()?.signed() {
                true => Self::Real(NumberKind::Signed(bytes)),
                false => Self::Real(NumberKind::Unsigned(bytes)),
            },
            H5T_class_t::H5T_FLOAT if bytes <= 16 => {
                let bits = datatype.float_layout()?.exponent_size();
                require!(bits <= 15, "its floats claim an exponent of {bits} bits");
                Self::Real(NumberKind::Float(bytes))
            }
            H5T_class_t::H5T_INTEGER | H5T_class_t::H5T_FLOAT => {
                let reason = format!("it claims numbers of {bytes} bytes, and the limit is 16");
                return Err(Cause::Contents(reason));
            }
            H5T_class_t::H5T_ENUM => Self::of_enum(datatype)?,
            H5T_class_t::H5T_COMPOUND => Self::of_compound(datatype)?,
            H5T_class_t::H5T_STRING => Self::Other("text"),
            H5T_class_t::H5T_REFERENCE => Self::Other("reference"),
            H5T_class_t::H5T_VLEN => Self::Other("variable-length list"),
            H5T_class_t::H5T_ARRAY => Self::Other("array"),
            H5T_class_t::H5T_BITFIELD => Self::Other("bit field"),
            _ => Self::Other("opaque"),
        })
    }

    /// h5py's bool, or else the integers that the names stand for.
    fn of_enum(datatype: &Datatype) -> Result<Self, Cause> {
        let base = datatype.base()?;
        require!(
            ffi::class(&base) == H5T_class_t::H5T_INTEGER && base.size() == datatype.size(),
            "its enum is damaged"
        );
        let integers = Self::of(&base)?;
        let mut variants = datatype.enum_variants()?;
        variants.sort_by_key(|variant| variant.value);
        let variants = variants.iter().map(|it| (it.name.as_str(), it.value));
        Ok(match variants.eq([("FALSE", 0), ("TRUE", 1)]) {
            true => Self::Real(NumberKind::Bool),
            false => integers,
        })
    }

    fn of_compound(datatype: &Datatype) -> Result<Self, Cause> {
        let members = datatype.compound_members()?;
        let part = |name| {
            let member = members.iter().find(|member| member.name == name);
            member.filter(|member| ffi::class(&member.datatype) == H5T_class_t::H5T_FLOAT)
        };
        let (2, [Some(real), Some(imaginary)]) = (members.len(), PARTS.map(part)) else {
            return Ok(Self::Other("compound"));
        };
        let bytes = real.datatype.size();
        if Self::of(&real.datatype)? != Self::of(&imaginary.datatype)? {
            return Ok(Self::Other("compound"));
        }
        let end = real.offset.max(imaginary.offset).saturating_add(bytes);
        require!(
            end <= datatype.size() && datatype.size() <= 4 * bytes,
            "its complex type is damaged"
        );
        Ok(Self::Pair(NumberKind::Float(bytes)))
    }

    /// The kind of number, or an error if it holds none.
    pub fn kind(self) -> Result<NumberKind, Cause> {
        match self {
            Self::Real(kind) | Self::Pair(kind) => Ok(kind),
            Self::Other(what) => Err(Cause::Contents(format!(
                "its elements are of type {what}, and not numbers"
            ))),
        }
    }

    /// The members of each element, if it has any.
    pub fn parts(self) -> &'static [&'static str] {
        match self {
            Self::Pair(_) => &PARTS,
            _ => &[],
        }
    }

    /// Checks that the numbers are `T`s, in either byte order.
    pub fn require_exactly<T: Number>(self) -> Result<(), Cause> {
        let (kind, given) = (self.kind()?, T::KIND);
        require!(kind == given, "it holds {kind}, not {given}");
        Ok(())
    }
}

/// HDF5's description of one `T` or, if there are `parts`, of a `T` for each, side by side.
pub(super) fn datatype_of<T: Number>(parts: &[&str]) -> Result<Datatype, Cause> {
    let datatype = Datatype::from_type::<T>()?;
    if parts.is_empty() {
        return Ok(datatype);
    }
    let members = parts.iter().enumerate().map(|(i, &name)| CompoundMember {
        name: name.to_owned(),
        offset: i * size_of::<T>(),
        datatype: datatype.clone(),
    });
    Ok(Datatype::compound(&Vec::from_iter(members))?)
}
