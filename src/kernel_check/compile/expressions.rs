//! Expressions. Those that only rearrange words, such as a swizzle, need no instructions.

use naga::{Expression, Handle, Literal, ScalarKind, Type, TypeInner};

use super::{CallFrame, Compiler, Place, Value, Words};
use crate::kernel_check::Fault;
use crate::kernel_check::formulas;
use crate::kernel_check::layout::{TypeLayout, variant_name};
use crate::kernel_check::program::WordFn;

impl<'a> Compiler<'a> {
    /// Compiles an expression the first time that it is asked for.
    pub(super) fn value(
        &mut self,
        frame: &mut CallFrame<'a>,
        handle: Handle<Expression>,
    ) -> Result<Value, Fault> {
        if let Some(value) = &frame.values[handle.index()] {
            return Ok(value.clone());
        }
        let value = match frame.function.expressions[handle] {
            Expression::FunctionArgument(number) => frame.arguments[number as usize].clone(),
            Expression::LocalVariable(local) => Value::Pointer(frame.locals[local.index()].clone()),
            Expression::GlobalVariable(global) => Value::Pointer(self.global(global)?),
            Expression::AccessIndex { base, index } => match self.value(frame, base)? {
                Value::Pointer(place) => Value::Pointer(self.part(place, index)),
                Value::Words(words) => {
                    let part = self.layout(self.type_of(frame, base))?.part(index as usize);
                    Value::Words(words[part.offset..][..part.layout.words()].to_vec())
                }
            },
            Expression::Access { base, index } => {
                let signed = self.kind_of(frame, index) == ScalarKind::Sint;
                let index = self.words(frame, index)?[0];
                match self.value(frame, base)? {
                    Value::Pointer(place) => Value::Pointer(self.element(place, index, signed)),
                    Value::Words(words) => {
                        let layout = self.layout(self.type_of(frame, base))?;
                        let whole = self.side_by_side(self.name_of(frame, base), layout, &words)?;
                        let element = self.element(whole, index, signed);
                        Value::Words(self.load(&element)?)
                    }
                }
            }
            _ => Value::Words(self.calculate(frame, handle)?),
        };
        frame.values[handle.index()] = Some(value.clone());
        Ok(value)
    }

    pub(super) fn words(
        &mut self,
        frame: &mut CallFrame<'a>,
        handle: Handle<Expression>,
    ) -> Result<Words, Fault> {
        match self.value(frame, handle)? {
            Value::Words(words) => Ok(words),
            Value::Pointer(_) => Err(self.unsupported("a pointer as a value")),
        }
    }

    pub(super) fn place(
        &mut self,
        frame: &mut CallFrame<'a>,
        handle: Handle<Expression>,
    ) -> Result<Place, Fault> {
        match self.value(frame, handle)? {
            Value::Pointer(place) => Ok(place),
            Value::Words(_) => Err(self.unsupported("a value as a pointer")),
        }
    }

    fn calculate(
        &mut self,
        frame: &mut CallFrame<'a>,
        handle: Handle<Expression>,
    ) -> Result<Words, Fault> {
        // Refuses a result of a type that the checker lacks.
        self.layout(self.type_of(frame, handle))?;
        match frame.function.expressions[handle] {
            Expression::Literal(literal) => self.literal(literal),
            Expression::Constant(constant) => self.constant(self.module.constants[constant].init),
            Expression::ZeroValue(ty) => self.zeros(ty),
            Expression::Compose { ty, ref components } => {
                let parts = self.operands(frame, components)?;
                self.compose(ty, parts)
            }
            Expression::Splat { size, value } => {
                Ok(self.words(frame, value)?.repeat(size as usize))
            }
            Expression::Swizzle {
                size,
                vector,
                pattern,
            } => {
                let words = self.words(frame, vector)?;
                let picked = pattern.map(|component| words[component as usize]);
                Ok(picked[..size as usize].to_vec())
            }
            Expression::Load { pointer } => {
                let place = self.place(frame, pointer)?;
                self.load(&place)
            }
            Expression::ArrayLength(pointer) => {
                let array = self.place(frame, pointer)?;
                Ok(vec![self.length(&array)])
            }
            Expression::Unary { op, expr } => self.apply(
                frame,
                formulas::unary(op, self.kind_of(frame, expr)),
                &[expr],
            ),
            Expression::Binary { op, left, right } => self.apply(
                frame,
                formulas::binary(op, self.kind_of(frame, left)),
                &[left, right],
            ),
            Expression::Select {
                condition,
                accept,
                reject,
            } => self.apply(frame, formulas::SELECT, &[reject, accept, condition]),
            Expression::As { expr, target } => {
                let formula = formulas::conversion(self.kind_of(frame, expr), target.kind);
                self.apply(frame, formula, &[expr])
            }
            Expression::Bitcast { expr, .. } => self.words(frame, expr),
            Expression::Relational { fun, argument } => {
                let words = self.words(frame, argument)?;
                self.relational(fun, &words)
            }
            Expression::Math {
                fun,
                arg,
                arg1,
                arg2,
                arg3,
            } => {
                let handles: Vec<_> = [Some(arg), arg1, arg2, arg3]
                    .into_iter()
                    .flatten()
                    .collect();
                let operands = self.operands(frame, &handles)?;
                self.math(fun, self.kind_of(frame, arg), &operands)
            }
            Expression::ImageLoad { .. } | Expression::ImageQuery { .. } => {
                Err(self.unsupported("a texture"))
            }
            ref other => Err(self.unsupported(&variant_name(other))),
        }
    }

    /// An expression from outside any function, which naga has already worked out.
    pub(super) fn constant(&mut self, handle: Handle<Expression>) -> Result<Words, Fault> {
        match self.module.global_expressions[handle] {
            Expression::Literal(literal) => self.literal(literal),
            Expression::Constant(constant) => self.constant(self.module.constants[constant].init),
            Expression::ZeroValue(ty) => self.zeros(ty),
            Expression::Splat { size, value } => Ok(self.constant(value)?.repeat(size as usize)),
            Expression::Compose { ty, ref components } => {
                let mut parts = Vec::new();
                for &component in components {
                    parts.push(self.constant(component)?);
                }
                self.compose(ty, parts)
            }
            ref other => Err(self.unsupported(&format!("{} in a constant", variant_name(other)))),
        }
    }

    fn literal(&mut self, literal: Literal) -> Result<Words, Fault> {
        let word = match literal {
            Literal::F32(value) => value.to_bits(),
            Literal::U32(value) => value,
            Literal::I32(value) => value as u32,
            Literal::Bool(value) => value.into(),
            other => return Err(self.unsupported(&variant_name(&other))),
        };
        Ok(vec![self.register(word)])
    }

    pub(super) fn compose(&self, ty: Handle<Type>, parts: Vec<Words>) -> Result<Words, Fault> {
        let layout = self.layout(&self.module.types[ty].inner)?;
        if let TypeLayout::Vector(_) = layout {
            // A part may itself be a vector, as in `vec4(xy, z, w)`.
            return Ok(parts.concat());
        }
        let mut words = self.zeros(ty)?;
        for (index, part) in parts.iter().enumerate() {
            words[layout.part(index).offset..][..part.len()].copy_from_slice(part);
        }
        Ok(words)
    }

    fn operands(
        &mut self,
        frame: &mut CallFrame<'a>,
        handles: &[Handle<Expression>],
    ) -> Result<Vec<Words>, Fault> {
        let mut operands = Vec::new();
        for &handle in handles {
            operands.push(self.words(frame, handle)?);
        }
        Ok(operands)
    }

    fn apply(
        &mut self,
        frame: &mut CallFrame<'a>,
        formula: WordFn,
        handles: &[Handle<Expression>],
    ) -> Result<Words, Fault> {
        let operands = self.operands(frame, handles)?;
        let operands: Vec<_> = operands.iter().map(Vec::as_slice).collect();
        Ok(self.map(formula, &operands))
    }

    fn type_of(&self, frame: &CallFrame<'a>, handle: Handle<Expression>) -> &'a TypeInner {
        frame.info[handle].ty.inner_with(&self.module.types)
    }

    pub(super) fn kind_of(&self, frame: &CallFrame<'a>, handle: Handle<Expression>) -> ScalarKind {
        let kind = self.type_of(frame, handle).scalar_kind();
        kind.expect("naga allows only scalars, vectors and matrices here")
    }

    /// An expression as the source has it, for messages.
    fn name_of(&self, frame: &CallFrame<'a>, handle: Handle<Expression>) -> String {
        let written = frame.function.expressions.get_span(handle).to_range();
        match frame.function.named_expressions.get(&handle) {
            Some(name) => name.clone(),
            None => self.program.source[written.unwrap_or_default()].to_owned(),
        }
    }
}
