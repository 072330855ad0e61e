//! Variables, pointers into them, and reading and writing through those.

use std::mem::take;

use naga::{AddressSpace, AtomicFunction, BinaryOperator, Expression, GlobalVariable, Handle};
use naga::{StorageAccess, TypeInner};

use super::{CallFrame, Compiler, Words};
use crate::kernel_check::Fault;
use crate::kernel_check::formulas;
use crate::kernel_check::layout::{TypeLayout, variant_name};
use crate::kernel_check::program::{
    Address, Index, Instruction, Path, Register, Space, Variable, ZERO,
};

/// What a pointer points at.
#[derive(Clone)]
pub(super) struct Place {
    /// The shared variable that it is in, or `None` for the thread's own registers.
    variable: Option<usize>,
    layout: TypeLayout,
    /// The part of its position that is known before the kernel runs. `path` gives the rest.
    offset: usize,
    path: Path,
}

impl Place {
    fn new(name: String, variable: Option<usize>, layout: TypeLayout, offset: usize) -> Place {
        let path = Path {
            indices: Vec::new(),
            after: name,
        };
        Place {
            variable,
            layout,
            offset,
            path,
        }
    }
}

impl<'a> Compiler<'a> {
    /// A variable of which each thread has its own copy.
    pub(super) fn own_variable(
        &mut self,
        name: &Option<String>,
        ty: &TypeInner,
    ) -> Result<Place, Fault> {
        let layout = self.layout(ty)?;
        let first = self.registers(layout.words())?[0];
        Ok(Place::new(
            name.clone().unwrap_or_default(),
            None,
            layout,
            first,
        ))
    }

    pub(super) fn global(&mut self, handle: Handle<GlobalVariable>) -> Result<Place, Fault> {
        if let Some(place) = &self.globals[handle.index()] {
            return Ok(place.clone());
        }
        let global = &self.module.global_variables[handle];
        let ty = &self.module.types[global.ty].inner;
        let place = if global.space == AddressSpace::Private {
            let place = self.own_variable(&global.name, ty)?;
            if let Some(initial) = global.init {
                for (word, from) in self.constant(initial)?.into_iter().enumerate() {
                    self.program.registers[place.offset + word] = self.program.registers[from];
                }
            }
            place
        } else {
            self.shared_variable(handle, self.layout(ty)?)?
        };
        self.globals[handle.index()] = Some(place.clone());
        Ok(place)
    }

    fn shared_variable(
        &mut self,
        handle: Handle<GlobalVariable>,
        layout: TypeLayout,
    ) -> Result<Place, Fault> {
        let global = &self.module.global_variables[handle];
        let space = match global.space {
            AddressSpace::WorkGroup => {
                self.check_size(layout.words()).map(|()| Space::Workgroup)?
            }
            AddressSpace::Storage { access } if access.contains(StorageAccess::STORE) => {
                Space::Storage
            }
            AddressSpace::Storage { .. } | AddressSpace::Uniform => Space::ReadOnly,
            other => return Err(self.unsupported(&format!("var<{}>", variant_name(&other)))),
        };
        let name = global.name.clone().unwrap_or_default();
        let declaration = self.module.global_variables.get_span(handle).to_range();
        let variable = Variable {
            name: name.clone(),
            space,
            layout: layout.clone(),
            line: self.line_of(declaration.unwrap_or_default().start),
            length: self.register(0),
        };
        self.program.variables.push(variable);
        Ok(Place::new(
            name,
            Some(self.program.variables.len() - 1),
            layout,
            0,
        ))
    }

    /// A value as a place, so that an index can choose among its words.
    pub(super) fn side_by_side(
        &mut self,
        name: String,
        layout: TypeLayout,
        words: &[Register],
    ) -> Result<Place, Fault> {
        let mut first = words[0];
        if !words.iter().copied().eq(first..first + words.len()) {
            let copy = self.registers(words.len())?;
            self.copy(&copy, words);
            first = copy[0];
        }
        Ok(Place::new(name, None, layout, first))
    }

    /// The member, component or element with a constant index.
    pub(super) fn part(&mut self, mut place: Place, index: u32) -> Place {
        if place
            .layout
            .parts()
            .is_none_or(|count| index as usize >= count)
        {
            let index = self.register(index);
            return self.element(place, index, false);
        }
        let part = place.layout.part(index as usize);
        place.offset += part.offset;
        place.path.after += &part.suffix;
        place.layout = part.layout;
        place
    }

    /// The element whose index is in a register. The index is checked when the place is used.
    pub(super) fn element(&mut self, mut place: Place, value: Register, signed: bool) -> Place {
        let index = Index {
            before: take(&mut place.path.after),
            value,
            signed,
            length: self.length(&place),
            stride: place.layout.stride() as u32,
        };
        place.path.indices.push(index);
        place.layout = place.layout.part(0).layout;
        place
    }

    pub(super) fn length(&mut self, array: &Place) -> Register {
        match array.layout.parts() {
            Some(length) => self.register(length as u32),
            None => self.program.variables[array.variable.expect("it is a buffer")].length,
        }
    }

    /// A register that holds how many words the place's indices skip.
    fn locate(&mut self, place: &Place) -> Register {
        if place.path.indices.is_empty() {
            return ZERO;
        }
        let (to, path) = (self.register(0), Box::new(place.path.clone()));
        self.emit(Instruction::Locate { to, path });
        to
    }

    pub(super) fn load(&mut self, place: &Place) -> Result<Words, Fault> {
        let (skip, words) = (self.locate(place), self.registers(place.layout.words())?);
        let atomic = matches!(place.layout, TypeLayout::Atomic);
        for word in place.layout.filled() {
            let (to, offset) = (words[word], place.offset + word);
            let from = Address { skip, offset };
            self.emit(match place.variable {
                Some(variable) => Instruction::Load {
                    to,
                    variable,
                    from,
                    atomic,
                },
                None if skip == ZERO => Instruction::Copy { to, from: offset },
                None => Instruction::Gather { to, from },
            });
        }
        Ok(words)
    }

    pub(super) fn store(&mut self, place: &Place, words: &[Register]) {
        let skip = self.locate(place);
        let atomic = matches!(place.layout, TypeLayout::Atomic);
        for word in place.layout.filled() {
            let (from, offset) = (words[word], place.offset + word);
            let to = Address { skip, offset };
            self.emit(match place.variable {
                Some(variable) => Instruction::Store {
                    variable,
                    to,
                    from,
                    atomic,
                },
                None if skip == ZERO => Instruction::Copy { to: offset, from },
                None => Instruction::Scatter { to, from },
            });
        }
    }

    /// Returns the old value and then, for a compare-and-exchange, whether that was as expected.
    pub(super) fn atomic(
        &mut self,
        frame: &mut CallFrame<'a>,
        pointer: Handle<Expression>,
        function: AtomicFunction,
        operand: Handle<Expression>,
    ) -> Result<Words, Fault> {
        let (place, kind) = (self.place(frame, pointer)?, self.kind_of(frame, operand));
        let expected = match function {
            AtomicFunction::Exchange { compare: Some(it) } => Some(self.words(frame, it)?[0]),
            _ => None,
        };
        let operands = [self.words(frame, operand)?[0], expected.unwrap_or(ZERO)];
        let (old, skip) = (self.register(0), self.locate(&place));
        self.emit(Instruction::Atomic {
            old,
            variable: place.variable.expect("atomics are in shared memory"),
            at: Address {
                skip,
                offset: place.offset,
            },
            update: Box::new((formulas::atomic(function, kind), operands)),
        });
        let equal = formulas::binary(BinaryOperator::Equal, kind);
        let exchanged = expected.map(|expected| self.compute(equal, &[old, expected]));
        Ok([old].into_iter().chain(exchanged).collect())
    }
}
