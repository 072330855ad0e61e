//! The start of a `.beton` file: five numbers, and a description of each field.

use std::collections::HashSet;

use super::{ArrayField, BytesField, Field, FloatField, ImageField, IntField, JsonField, Slot};
use crate::store::Cause;
use crate::store::error::require;

const VERSION: u16 = 2;
const HEADER_BYTES: usize = 24;
const NAME_BYTES: usize = 16;
const ARGUMENT_BYTES: usize = 1024;
const DESCRIPTION_BYTES: usize = 1 + NAME_BYTES + ARGUMENT_BYTES;

pub(super) const MAX_PAGE_SIZE: usize = 1 << 31;
pub(super) const MAX_ENTRY_BYTES: usize = 1024;

/// The type of every field that FFCV does not define.
pub(super) const CUSTOM: u8 = 255;

/// This type is stored exactly as an [`ArrayField`] is.
const TORCH_TENSOR: u8 = 6;

/// The format does not record a custom field's slot, and without it no row can be found. So we end
/// its arguments with this mark, and then the size and the alignment as u16s.
const SLOT_MARK: &[u8; 12] = b"matchstick:1";
const SLOT_MARK_START: usize = ARGUMENT_BYTES - 16;

pub(super) struct BetonHeader {
    pub page_size: u32,
    pub samples: u64,
    /// Where the allocation table starts.
    pub table: u64,
    pub fields: Vec<FieldDescription>,
}

pub(super) struct FieldDescription {
    pub type_id: u8,
    pub name: String,
    pub arguments: Vec<u8>,
    /// Unknown for a custom field that FFCV wrote.
    pub slot: Option<Slot>,
}

impl BetonHeader {
    /// Where the first row is.
    pub fn end(&self) -> usize {
        HEADER_BYTES + self.fields.len() * DESCRIPTION_BYTES
    }

    pub fn parse(file: &[u8]) -> Result<Self, Cause> {
        require!(
            file.len() >= HEADER_BYTES,
            "it is cut short inside its header"
        );
        let version = u16::from_le_bytes(array_at(file, 0));
        require!(
            version == VERSION,
            "it is not a .beton file of version {VERSION}: it begins with version {version}"
        );
        let count = usize::from(u16::from_le_bytes(array_at(file, 2)));
        let (descriptions, _) = file[HEADER_BYTES..].as_chunks();
        require!(
            count <= descriptions.len(),
            "it is cut short inside the descriptions of its {count} fields"
        );
        let fields = descriptions[..count].iter().map(FieldDescription::parse);
        let header = Self {
            page_size: u32::from_le_bytes(array_at(file, 4)),
            samples: u64_at(file, 8),
            table: u64_at(file, 16),
            fields: fields.collect::<Result<_, _>>()?,
        };
        header.check()?;
        Ok(header)
    }

    /// Checks what must hold of a file that is read and of one that is written.
    pub fn check(&self) -> Result<(), Cause> {
        let count = self.fields.len();
        require!(
            (1..=0xffff).contains(&count),
            "it has {count} fields, and must have 1 to 65535"
        );
        check_page_size(self.page_size as usize)?;
        let mut names = HashSet::new();
        for FieldDescription { name, slot, .. } in &self.fields {
            require!(names.insert(name), "it has two fields called {name:?}");
            let is_legal = |slot: Slot| {
                (1..=MAX_ENTRY_BYTES).contains(&slot.size)
                    && [1, 2, 4, 8, 16].contains(&slot.alignment)
            };
            require!(
                slot.is_none_or(is_legal),
                "{name:?}: a slot has 1 to {MAX_ENTRY_BYTES} bytes, aligned to 1, 2, 4, 8 or 16"
            );
        }
        Ok(())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::from(VERSION.to_le_bytes());
        bytes.extend((self.fields.len() as u16).to_le_bytes());
        bytes.extend(self.page_size.to_le_bytes());
        bytes.extend(self.samples.to_le_bytes());
        bytes.extend(self.table.to_le_bytes());
        bytes.extend(self.fields.iter().flat_map(FieldDescription::to_bytes));
        bytes
    }
}

pub(super) fn check_page_size(size: usize) -> Result<(), Cause> {
    require!(
        size.is_power_of_two() && size <= MAX_PAGE_SIZE,
        "its page size of {size} is not a power of two up to 2 GiB"
    );
    Ok(())
}

impl FieldDescription {
    pub fn of<F: Field>(name: &str, field: &F) -> Result<Self, Cause> {
        require!(
            (1..=NAME_BYTES).contains(&name.len()) && name.is_ascii() && !name.contains('\0'),
            "the name {name:?} is not 1 to {NAME_BYTES} characters of ASCII, without a NUL"
        );
        require!(
            F::TYPE_ID == CUSTOM || built_in_slot(F::TYPE_ID) == Some(F::SLOT),
            "{name:?}: FFCV has no type {} with such a slot",
            F::TYPE_ID
        );
        let arguments = field.arguments();
        require!(
            arguments.len() <= SLOT_MARK_START,
            "{name:?}: its {} bytes of arguments are past the limit of {SLOT_MARK_START}",
            arguments.len()
        );
        Ok(Self {
            type_id: F::TYPE_ID,
            name: name.to_owned(),
            arguments,
            slot: Some(F::SLOT),
        })
    }

    fn parse(bytes: &[u8; DESCRIPTION_BYTES]) -> Result<Self, Cause> {
        let (name, arguments) = bytes[1..].split_at(NAME_BYTES);
        let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
        let name = String::from_utf8_lossy(name).into_owned();
        let type_id = match bytes[0] {
            TORCH_TENSOR => ArrayField::TYPE_ID,
            other => other,
        };
        let mut slot = built_in_slot(type_id);
        if slot.is_none() {
            require!(type_id == CUSTOM, "{name:?}: its type {type_id} is unknown");
            let noted = arguments[SLOT_MARK_START..].strip_prefix(SLOT_MARK);
            let number = |noted, at| usize::from(u16::from_le_bytes(array_at(noted, at)));
            slot = noted.map(|noted| Slot::new(number(noted, 0), number(noted, 2)));
        }
        Ok(Self {
            type_id,
            name,
            arguments: arguments.to_vec(),
            slot,
        })
    }

    fn to_bytes(&self) -> [u8; DESCRIPTION_BYTES] {
        let mut bytes = [0; DESCRIPTION_BYTES];
        bytes[0] = self.type_id;
        let (name, arguments) = bytes[1..].split_at_mut(NAME_BYTES);
        name[..self.name.len()].copy_from_slice(self.name.as_bytes());
        arguments[..self.arguments.len()].copy_from_slice(&self.arguments);
        if let (CUSTOM, Some(slot)) = (self.type_id, self.slot) {
            let numbers = [slot.size, slot.alignment].map(|number| (number as u16).to_le_bytes());
            let note = [SLOT_MARK, numbers.as_flattened()].concat();
            arguments[SLOT_MARK_START..].copy_from_slice(&note);
        }
        bytes
    }

    /// Where its entry has a pointer, if it is of a type that is known to have one.
    pub fn pointer_offset(&self) -> Option<usize> {
        match self.type_id {
            ImageField::TYPE_ID => Some(5),
            ArrayField::TYPE_ID | BytesField::TYPE_ID | JsonField::TYPE_ID => Some(0),
            _ => None,
        }
    }
}

fn built_in_slot(type_id: u8) -> Option<Slot> {
    match type_id {
        FloatField::TYPE_ID => Some(FloatField::SLOT),
        IntField::TYPE_ID => Some(IntField::SLOT),
        ImageField::TYPE_ID => Some(ImageField::SLOT),
        BytesField::TYPE_ID => Some(BytesField::SLOT),
        ArrayField::TYPE_ID => Some(ArrayField::SLOT),
        JsonField::TYPE_ID => Some(JsonField::SLOT),
        _ => None,
    }
}

/// What a message calls a type of field.
pub(super) fn type_name(type_id: u8) -> &'static str {
    match type_id {
        FloatField::TYPE_ID => "f64",
        IntField::TYPE_ID => "i64",
        ImageField::TYPE_ID => "image",
        BytesField::TYPE_ID => "bytes",
        ArrayField::TYPE_ID => "array",
        JsonField::TYPE_ID => "json",
        _ => "custom",
    }
}

/// The `N` bytes from `start` on, which the caller knows to be there.
pub(super) fn array_at<const N: usize>(bytes: &[u8], start: usize) -> [u8; N] {
    bytes[start..].as_chunks().0[0]
}

pub(super) fn u64_at(bytes: &[u8], start: usize) -> u64 {
    u64::from_le_bytes(array_at(bytes, start))
}
