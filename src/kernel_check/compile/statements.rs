//! Control flow, as jumps.

use std::mem::{replace, take};

use naga::valid::FunctionInfo;
use naga::{Barrier, BinaryOperator, Block, Expression, Function, Handle, ScalarKind};
use naga::{Statement, SwitchCase, SwitchValue, UnaryOperator};

use super::{CallFrame, Compiler, MAX_INSTRUCTIONS, Value, Words};
use crate::kernel_check::Fault;
use crate::kernel_check::formulas;
use crate::kernel_check::layout::variant_name;
use crate::kernel_check::program::{Instruction, Loop, Register, Space};

impl<'a> Compiler<'a> {
    /// Compiles a function's body in place, and returns where its result is. WGSL has no recursion.
    pub(super) fn inline(
        &mut self,
        function: &'a Function,
        info: &'a FunctionInfo,
        arguments: Vec<Value>,
    ) -> Result<Words, Fault> {
        let result = match &function.result {
            Some(result) => self.registers(self.zeros(result.ty)?.len())?,
            None => Vec::new(),
        };
        let mut frame = CallFrame {
            function,
            info,
            arguments,
            locals: Vec::new(),
            values: vec![None; function.expressions.len()],
            result,
            returns: Vec::new(),
            breaks: Vec::new(),
            continues: Vec::new(),
        };
        for (handle, local) in function.local_variables.iter() {
            self.move_to(function.local_variables.get_span(handle));
            let initial = match local.init {
                Some(value) => self.words(&mut frame, value)?,
                None => self.zeros(local.ty)?,
            };
            let place = self.own_variable(&local.name, &self.module.types[local.ty].inner)?;
            self.store(&place, &initial);
            frame.locals.push(place);
        }
        self.block(&mut frame, &function.body)?;
        self.land(&frame.returns);
        Ok(frame.result)
    }

    fn block(&mut self, frame: &mut CallFrame<'a>, block: &Block) -> Result<(), Fault> {
        for (statement, &span) in block.span_iter() {
            self.move_to(span);
            self.statement(frame, statement)?;
            if self.program.code.len() > MAX_INSTRUCTIONS {
                let what = format!("more than {MAX_INSTRUCTIONS} instructions, with calls inlined");
                return Err(self.unsupported(&what));
            }
        }
        Ok(())
    }

    fn statement(&mut self, frame: &mut CallFrame<'a>, statement: &Statement) -> Result<(), Fault> {
        match *statement {
            Statement::Emit(ref expressions) => {
                for expression in expressions.clone() {
                    self.move_to(frame.function.expressions.get_span(expression));
                    self.value(frame, expression)?;
                }
            }
            Statement::Block(ref block) => self.block(frame, block)?,
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => {
                let condition = self.words(frame, condition)?[0];
                let mut skip = self.jump_unless(condition);
                self.block(frame, accept)?;
                if !reject.is_empty() {
                    let to_reject = replace(&mut skip, self.jump());
                    self.land(&[to_reject]);
                    self.block(frame, reject)?;
                }
                self.land(&[skip]);
            }
            Statement::Switch {
                selector,
                ref cases,
            } => self.switch(frame, selector, cases)?,
            Statement::Loop {
                ref body,
                ref continuing,
                break_if,
            } => {
                self.repeat(frame, body, continuing, break_if)?;
            }
            Statement::Break => frame.breaks.push(self.jump()),
            Statement::Continue => frame.continues.push(self.jump()),
            Statement::Return { value } => {
                if let Some(value) = value {
                    let words = self.words(frame, value)?;
                    self.copy(&frame.result, &words);
                }
                frame.returns.push(self.jump());
            }
            Statement::Call {
                function,
                ref arguments,
                result,
            } => {
                let mut values = Vec::new();
                for &argument in arguments {
                    values.push(self.value(frame, argument)?);
                }
                self.calls.push(self.line);
                let (callee, info) = (&self.module.functions[function], &self.info[function]);
                let words = self.inline(callee, info, values)?;
                self.calls.pop();
                frame.define(result, words);
            }
            Statement::Store { pointer, value } => {
                let (place, words) = (self.place(frame, pointer)?, self.words(frame, value)?);
                self.store(&place, &words);
            }
            Statement::Atomic {
                pointer,
                fun,
                value,
                result,
            } => {
                let words = self.atomic(frame, pointer, fun, value)?;
                frame.define(result, words);
            }
            Statement::ControlBarrier(Barrier::WORK_GROUP) => self.barrier(Space::Workgroup),
            Statement::ControlBarrier(Barrier::STORAGE) => self.barrier(Space::Storage),
            Statement::ControlBarrier(Barrier::TEXTURE) => {
                return Err(self.unsupported("textureBarrier"));
            }
            Statement::ControlBarrier(_) => return Err(self.unsupported("subgroupBarrier")),
            Statement::WorkGroupUniformLoad { pointer, result } => {
                let place = self.place(frame, pointer)?;
                self.barrier(Space::Workgroup);
                frame.define(Some(result), self.load(&place)?);
                self.barrier(Space::Workgroup);
            }
            Statement::SubgroupCollectiveOperation { op, .. } => {
                return Err(self.unsupported(&format!("subgroup{op:?}")));
            }
            ref other => return Err(self.unsupported(&variant_name(other))),
        }
        Ok(())
    }

    fn switch(
        &mut self,
        frame: &mut CallFrame<'a>,
        selector: Handle<Expression>,
        cases: &[SwitchCase],
    ) -> Result<(), Fault> {
        let selector = self.words(frame, selector)?[0];
        let differ = formulas::binary(BinaryOperator::NotEqual, ScalarKind::Uint);
        let mut entries = Vec::new();
        for case in cases {
            let label = match case.value {
                SwitchValue::I32(label) => Some(self.register(label as u32)),
                SwitchValue::U32(label) => Some(self.register(label)),
                SwitchValue::Default => None,
            };
            let differs = label.map(|label| self.compute(differ, &[selector, label]));
            entries.push(differs.map(|differs| self.jump_unless(differs)));
        }
        let to_default = self.jump();
        let outer_breaks = take(&mut frame.breaks);
        for (case, entry) in cases.iter().zip(entries) {
            self.land(&[entry.unwrap_or(to_default)]);
            self.block(frame, &case.body)?;
            if !case.fall_through {
                frame.breaks.push(self.jump());
            }
        }
        self.land(&replace(&mut frame.breaks, outer_breaks));
        Ok(())
    }

    /// naga has already turned `for` and `while` into `loop`.
    fn repeat(
        &mut self,
        frame: &mut CallFrame<'a>,
        body: &Block,
        continuing: &Block,
        break_if: Option<Handle<Expression>>,
    ) -> Result<(), Fault> {
        let (line, turns, began) = (self.line, self.register(0), self.register(0));
        let (outer_breaks, outer_continues) = (take(&mut frame.breaks), take(&mut frame.continues));
        let target = self.emit(Instruction::EnterLoop { turns, began }) + 1;
        self.block(frame, body)?;
        self.land(&replace(&mut frame.continues, outer_continues));
        self.block(frame, continuing)?;
        if let Some(condition) = break_if {
            let not = formulas::unary(UnaryOperator::LogicalNot, ScalarKind::Bool);
            let done = self.words(frame, condition)?;
            let again = self.compute(not, &done);
            frame.breaks.push(self.jump_unless(again));
        }
        let code = target..self.emit(Instruction::Repeat { turns, target }) + 1;
        self.land(&replace(&mut frame.breaks, outer_breaks));
        self.program.loops.push(Loop {
            code,
            line,
            turns,
            began,
        });
        Ok(())
    }

    fn barrier(&mut self, orders: Space) {
        let calls = self.calls.clone();
        self.emit(Instruction::Barrier { orders, calls });
    }

    fn jump(&mut self) -> usize {
        self.emit(Instruction::Jump { target: 0 })
    }

    fn jump_unless(&mut self, condition: Register) -> usize {
        self.emit(Instruction::JumpUnless {
            condition,
            target: 0,
        })
    }

    /// Makes the jumps at these positions lead to the next instruction.
    fn land(&mut self, jumps: &[usize]) {
        let here = self.program.code.len();
        for &jump in jumps {
            match &mut self.program.code[jump] {
                Instruction::Jump { target } | Instruction::JumpUnless { target, .. } => {
                    *target = here
                }
                other => unreachable!("{other:?} is not a jump"),
            }
        }
    }
}

impl CallFrame<'_> {
    /// Gives a value to the expression that stands for a statement's result.
    fn define(&mut self, result: Option<Handle<Expression>>, words: Words) {
        if let Some(result) = result {
            self.values[result.index()] = Some(Value::Words(words));
        }
    }
}
