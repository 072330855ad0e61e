//! Turns naga's tree of statements and expressions into a [`Bytecode`].

mod builtins;
mod expressions;
mod places;
mod statements;

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{Binding, BuiltIn, Function, Handle, Module, ShaderStage, Span, Type, TypeInner};

use super::layout::{TypeLayout, variant_name};
use super::program::{self, Bytecode, Instruction, Register, WordFn, ZERO};
use super::{Fault, FaultKind};
use places::Place;

const MAX_WORKGROUP_THREADS: u128 = 1024;
/// For one thread's registers, and for each workgroup variable.
const MAX_WORDS: usize = 1 << 16;
const MAX_INSTRUCTIONS: usize = 1 << 18;

/// The registers that hold a value, in the order of its layout.
type Words = Vec<Register>;

/// What an expression stands for. A pointer exists only while compiling, since WGSL cannot store one.
#[derive(Clone)]
enum Value {
    Words(Words),
    Pointer(Place),
}

struct Compiler<'a> {
    module: &'a Module,
    info: &'a ModuleInfo,
    program: Bytecode,
    /// Each global variable, once something has used it.
    globals: Vec<Option<Place>>,
    /// The byte at which each line of the source ends.
    line_ends: Vec<usize>,
    line: u32,
    /// The lines of the calls that are being inlined.
    calls: Vec<u32>,
}

/// One call of a function.
struct CallFrame<'a> {
    function: &'a Function,
    info: &'a FunctionInfo,
    arguments: Vec<Value>,
    locals: Vec<Place>,
    /// Each expression, once it is compiled.
    values: Vec<Option<Value>>,
    result: Words,
    // Jumps whose targets are not known yet.
    returns: Vec<usize>,
    breaks: Vec<usize>,
    continues: Vec<usize>,
}

/// `module` must have a compute entry point, and no overrides.
pub(super) fn compile(source: &str, module: &Module, info: &ModuleInfo) -> Result<Bytecode, Fault> {
    let mut entries = module.entry_points.iter().enumerate();
    let (number, entry) = entries
        .find(|(_, entry)| entry.stage == ShaderStage::Compute)
        .expect("there is an entry point");
    let threads: u128 = entry.workgroup_size.map(u128::from).iter().product();
    if threads > MAX_WORKGROUP_THREADS {
        let message = format!(
            "the checker runs at most {MAX_WORKGROUP_THREADS} threads in a workgroup, not {threads}"
        );
        return Err(Fault::new(FaultKind::Unsupported, message));
    }
    let mut compiler = Compiler {
        module,
        info,
        program: Bytecode {
            source: source.to_owned(),
            workgroup_size: entry.workgroup_size,
            registers: vec![0; program::NUM_WORKGROUPS.end],
            ..Bytecode::default()
        },
        globals: vec![None; module.global_variables.len()],
        line_ends: source.match_indices('\n').map(|(at, _)| at).collect(),
        line: 1,
        calls: Vec::new(),
    };
    let mut arguments = Vec::new();
    for argument in &entry.function.arguments {
        arguments.push(Value::Words(
            compiler.entry_argument(argument.ty, &argument.binding)?,
        ));
    }
    compiler.inline(&entry.function, info.get_entry_point(number), arguments)?;
    compiler.emit(Instruction::End);
    Ok(compiler.program)
}

impl Compiler<'_> {
    /// A built-in value, or a struct of them.
    fn entry_argument(
        &mut self,
        ty: Handle<Type>,
        binding: &Option<Binding>,
    ) -> Result<Words, Fault> {
        if let TypeInner::Struct { members, .. } = &self.module.types[ty].inner {
            let mut parts = Vec::new();
            for member in members {
                parts.push(self.entry_argument(member.ty, &member.binding)?);
            }
            return self.compose(ty, parts);
        }
        let Some(Binding::BuiltIn(builtin)) = binding else {
            return Err(unsupported("an argument that is not a @builtin"));
        };
        let registers = match builtin {
            BuiltIn::LocalInvocationIndex => program::LOCAL_INDEX,
            BuiltIn::LocalInvocationId => program::LOCAL_ID,
            BuiltIn::GlobalInvocationId => program::GLOBAL_ID,
            BuiltIn::WorkGroupId => program::WORKGROUP_ID,
            BuiltIn::NumWorkGroups => program::NUM_WORKGROUPS,
            BuiltIn::SubgroupId => return Err(unsupported("subgroup_id")),
            BuiltIn::SubgroupSize => return Err(unsupported("subgroup_size")),
            BuiltIn::SubgroupInvocationId => return Err(unsupported("subgroup_invocation_id")),
            BuiltIn::NumSubgroups => return Err(unsupported("num_subgroups")),
            other => return Err(unsupported(&variant_name(other))),
        };
        Ok(registers.collect())
    }

    /// What is compiled next belongs to the line on which `span` starts.
    fn move_to(&mut self, span: Span) {
        if let Some(bytes) = span.to_range() {
            self.line = self.line_of(bytes.start);
        }
    }

    fn line_of(&self, byte: usize) -> u32 {
        self.line_ends.partition_point(|&end| end < byte) as u32 + 1
    }

    /// Adds an instruction, and returns its position.
    fn emit(&mut self, instruction: Instruction) -> usize {
        self.program.code.push(instruction);
        self.program.lines.push(self.line);
        self.program.code.len() - 1
    }

    /// A new register that starts out holding `word`.
    fn register(&mut self, word: u32) -> Register {
        self.program.registers.push(word);
        self.program.registers.len() - 1
    }

    /// New registers, side by side.
    fn registers(&mut self, count: usize) -> Result<Words, Fault> {
        self.check_size(self.program.registers.len() + count)?;
        Ok((0..count).map(|_| self.register(0)).collect())
    }

    fn compute(&mut self, formula: WordFn, operands: &[Register]) -> Register {
        let (to, mut from) = (self.register(0), [ZERO; 3]);
        from[..operands.len()].copy_from_slice(operands);
        self.emit(Instruction::Compute { to, formula, from });
        to
    }

    fn copy(&mut self, to: &[Register], from: &[Register]) {
        for (&to, &from) in to.iter().zip(from) {
            self.emit(Instruction::Copy { to, from });
        }
    }

    fn layout(&self, ty: &TypeInner) -> Result<TypeLayout, Fault> {
        TypeLayout::of(self.module, ty).map_err(|name| self.unsupported(&name))
    }

    fn zeros(&self, ty: Handle<Type>) -> Result<Words, Fault> {
        let words = self.layout(&self.module.types[ty].inner)?.words();
        self.check_size(words)?;
        Ok(vec![ZERO; words])
    }

    fn check_size(&self, words: usize) -> Result<(), Fault> {
        if words > MAX_WORDS {
            let what = format!("more than {MAX_WORDS} words in a thread or a workgroup variable");
            return Err(self.unsupported(&what));
        }
        Ok(())
    }

    fn unsupported(&self, what: &str) -> Fault {
        unsupported(what).quote(&self.program.source, self.line)
    }
}

fn unsupported(what: &str) -> Fault {
    Fault::new(
        FaultKind::Unsupported,
        format!("the checker does not support {what}"),
    )
}
