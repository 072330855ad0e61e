//! Where the parts of a WGSL type lie, counted in 32-bit words.

use naga::proc::IndexableLength;
use naga::{Module, Scalar, ScalarKind, TypeInner};

const COMPONENTS: [&str; 4] = [".x", ".y", ".z", ".w"];

#[derive(Clone, Debug)]
pub(super) enum TypeLayout {
    Scalar,
    Atomic,
    Vector(usize),
    Array {
        element: Box<TypeLayout>,
        stride: usize,
        /// `None` if the buffer decides.
        length: Option<usize>,
    },
    Struct {
        members: Vec<Part>,
        words: usize,
    },
}

/// A member, element or component.
#[derive(Clone, Debug)]
pub(super) struct Part {
    /// What selects it, such as `.x` or `[3]`.
    pub suffix: String,
    pub offset: usize,
    pub layout: TypeLayout,
}

impl TypeLayout {
    /// The error is the name of a type that the checker lacks.
    ///
    /// naga gives a `bool` one byte and we give it a word, so parts are moved apart if they would
    /// overlap. No buffer can hold a `bool`, so a buffer's layout is WGSL's own.
    pub fn of(module: &Module, inner: &TypeInner) -> Result<TypeLayout, String> {
        Ok(match *inner {
            TypeInner::Scalar(scalar) => supported(scalar).map(|()| TypeLayout::Scalar)?,
            TypeInner::Vector { size, scalar } => {
                supported(scalar).map(|()| TypeLayout::Vector(size as usize))?
            }
            TypeInner::Atomic(Scalar::F32) => return Err("atomic<f32>".into()),
            TypeInner::Atomic(scalar) => supported(scalar).map(|()| TypeLayout::Atomic)?,
            TypeInner::Array { base, size, stride } => {
                let element = Box::new(TypeLayout::of(module, &module.types[base].inner)?);
                TypeLayout::Array {
                    stride: element.words().max(stride as usize / 4),
                    element,
                    length: match size.resolve(module.to_ctx()) {
                        Ok(IndexableLength::Known(length)) => Some(length as usize),
                        Ok(IndexableLength::Dynamic) => None,
                        Err(_) => return Err("an array of unknown length".into()),
                    },
                }
            }
            TypeInner::Struct { ref members, span } => {
                let (mut parts, mut end) = (Vec::new(), 0);
                for member in members {
                    let layout = TypeLayout::of(module, &module.types[member.ty].inner)?;
                    let offset = end.max(member.offset as usize / 4);
                    end = offset + layout.words();
                    parts.push(Part {
                        suffix: format!(".{}", member.name.as_deref().unwrap_or_default()),
                        offset,
                        layout,
                    });
                }
                TypeLayout::Struct {
                    members: parts,
                    words: end.max(span as usize / 4),
                }
            }
            TypeInner::Matrix { columns, rows, .. } => {
                return Err(format!("mat{}x{}", columns as u8, rows as u8));
            }
            TypeInner::Image { .. } => return Err("a texture".into()),
            ref other => return Err(variant_name(other)),
        })
    }

    /// The size with padding. An array whose length the buffer decides counts as empty.
    pub fn words(&self) -> usize {
        match *self {
            TypeLayout::Scalar | TypeLayout::Atomic => 1,
            TypeLayout::Vector(words) | TypeLayout::Struct { words, .. } => words,
            TypeLayout::Array { stride, length, .. } => stride * length.unwrap_or(0),
        }
    }

    /// The shortest buffer that holds this: padding at the end may be left off.
    pub fn least_words(&self) -> usize {
        match self.parts() {
            Some(0) => 1,
            Some(count) => {
                let last = self.part(count - 1);
                last.offset + last.layout.least_words()
            }
            None => 0,
        }
    }

    /// How many parts there are, unless the buffer decides.
    pub fn parts(&self) -> Option<usize> {
        match self {
            TypeLayout::Scalar | TypeLayout::Atomic => Some(0),
            TypeLayout::Vector(size) => Some(*size),
            TypeLayout::Array { length, .. } => *length,
            TypeLayout::Struct { members, .. } => Some(members.len()),
        }
    }

    pub fn part(&self, index: usize) -> Part {
        let (suffix, layout) = match self {
            TypeLayout::Struct { members, .. } => return members[index].clone(),
            TypeLayout::Array { element, .. } => (format!("[{index}]"), (**element).clone()),
            _ => (COMPONENTS[index].to_owned(), TypeLayout::Scalar),
        };
        Part {
            suffix,
            offset: index * self.stride(),
            layout,
        }
    }

    /// From one element of an array or vector to the next.
    pub fn stride(&self) -> usize {
        match *self {
            TypeLayout::Array { stride, .. } => stride,
            _ => 1,
        }
    }

    /// The offset and stride of the array, if any, whose length the buffer decides.
    pub fn open_end(&self) -> Option<(usize, usize)> {
        match self {
            TypeLayout::Struct { members, .. } => {
                let last = members.last()?;
                Some((last.offset, last.layout.open_end()?.1))
            }
            _ => self.parts().is_none().then_some((0, self.stride())),
        }
    }

    /// What selects a word, such as `[3].x`. Padding has no name.
    pub fn suffix(&self, word: usize) -> Option<String> {
        let index = match self {
            TypeLayout::Scalar | TypeLayout::Atomic => return (word == 0).then(String::new),
            TypeLayout::Struct { members, .. } => {
                members.iter().rposition(|it| it.offset <= word)?
            }
            _ => word / self.stride(),
        };
        if self.parts().is_some_and(|count| index >= count) {
            return None;
        }
        let part = self.part(index);
        Some(part.suffix + &part.layout.suffix(word - part.offset)?)
    }

    /// The offsets of the words that are not padding.
    pub fn filled(&self) -> impl Iterator<Item = usize> {
        (0..self.words()).filter(|&word| self.suffix(word).is_some())
    }
}

fn supported(scalar: Scalar) -> Result<(), String> {
    let letter = match scalar.kind {
        ScalarKind::Bool => return Ok(()),
        _ if scalar.width == 4 => return Ok(()),
        ScalarKind::Uint => 'u',
        ScalarKind::Sint | ScalarKind::AbstractInt => 'i',
        ScalarKind::Float | ScalarKind::AbstractFloat => 'f',
    };
    Err(format!("{letter}{}", 8 * scalar.width))
}

/// naga's name for a construct, which with a small first letter is mostly WGSL's.
pub(super) fn variant_name(construct: &dyn std::fmt::Debug) -> String {
    let mut name = format!("{construct:?}");
    name.truncate(name.find([' ', '(']).unwrap_or(name.len()));
    name[..1].make_ascii_lowercase();
    name
}
