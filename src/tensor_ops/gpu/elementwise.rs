//! Operations with a thread for each element, and the one line of WGSL that each needs.

use super::array::{GpuArray, number_for};
use super::bounds::Interval;
use crate::tensor_data::shape_broadcast;
use crate::tensor_ops::wgsl::{self, Launch, Program, Strided, WordType};
use crate::tensor_ops::{BinaryOp, Comparison, DType, UnaryOp};

impl GpuArray {
    pub(super) fn mapped(&self, formula: &'static str, dtype: DType, bounds: Interval) -> Self {
        Self::blank(self.shape(), dtype, bounds).filled(wgsl::map(formula, &self.layout), &[self])
    }

    /// `formula` of each pair, broadcasting. It may use `number`, as `sizes.number`.
    pub(super) fn zipped(
        &self,
        other: &Self,
        formula: &'static str,
        number: f32,
        dtype: DType,
        bounds: Interval,
    ) -> Self {
        let shape = shape_broadcast(self.shape(), other.shape()).expect("the shapes broadcast");
        let [x, y] = [self, other].map(|x| x.expanded(&shape));
        Self::blank(&shape, dtype, bounds).filled(
            wgsl::zip(formula, [&x.layout, &y.layout], number),
            &[&x, &y],
        )
    }

    pub(super) fn unary(&self, op: UnaryOp) -> Self {
        let formula = match op {
            UnaryOp::Neg => "flip_sign(x, true)",
            UnaryOp::Abs => "abs(x)",
            UnaryOp::Sign => "or_nan(x, sign(x))",
            UnaryOp::Exp => "exponential(x)",
            UnaryOp::Log => "logarithm(x)",
            UnaryOp::Sqrt => "square_root(x)",
            UnaryOp::Sin => "flip_sign(wave(abs(x), 0u), bitcast<i32>(x) < 0)",
            UnaryOp::Cos => "wave(abs(x), 1u)",
            UnaryOp::Tanh => "hyperbolic_tangent(x)",
            UnaryOp::Relu => "maximum(x, 0.0)",
            UnaryOp::Sigmoid => "sigmoid(x)",
            UnaryOp::LogSigmoid => "log_sigmoid(x)",
            UnaryOp::NormalCdf => "normal_cdf(x)",
            UnaryOp::Erf => "error_function(x)",
            UnaryOp::Floor => "select(x, floor(x), is_finite(x))",
        };
        self.mapped(formula, DType::F32, Interval::UNUSED)
    }

    pub(super) fn binary(&self, op: BinaryOp, other: &Self) -> Self {
        let bounds = Interval::of_result([self, other], |[x, y]| x.combined(op, y));
        self.zipped(
            other,
            binary_formula(op, self.dtype),
            0.0,
            self.dtype,
            bounds,
        )
    }

    pub(super) fn compared(&self, op: Comparison, other: &Self) -> Self {
        let (of_floats, of_integers) = match op {
            Comparison::Less => ("i32(ordered(x, y) && rank(x) < rank(y))", "i32(x < y)"),
            Comparison::LessOrEqual => ("i32(ordered(x, y) && rank(x) <= rank(y))", "i32(x <= y)"),
            Comparison::Greater => return other.compared(Comparison::Less, self),
            Comparison::GreaterOrEqual => return other.compared(Comparison::LessOrEqual, self),
            Comparison::Equal => ("i32(ordered(x, y) && rank(x) == rank(y))", "i32(x == y)"),
            Comparison::NotEqual => ("i32(!ordered(x, y) || rank(x) != rank(y))", "i32(x != y)"),
        };
        let formula = if self.dtype.is_float() {
            of_floats
        } else {
            of_integers
        };
        self.zipped(other, formula, 0.0, DType::Bool, Interval::up_to(1))
    }

    /// A contiguous copy, in `dtype`.
    pub(super) fn converted(&self, dtype: DType) -> Self {
        let (formula, bounds) = match (number_for(self.dtype), number_for(dtype), dtype) {
            _ if dtype == self.dtype => ("x", self.bounds),
            (_, WordType::Float, _) => ("f32(x)", Interval::UNUSED),
            (WordType::Integer, _, DType::I64) => ("x", self.bounds),
            (WordType::Float, _, DType::I64) => ("i32(x)", Interval::measure(self)),
            (WordType::Integer, _, DType::U8) => ("x & 255", Interval::up_to(255)),
            (WordType::Float, _, DType::U8) => (
                "select(0, i32(x) & 255, is_finite(x) && abs(x) < 2147483648.0)",
                Interval::up_to(255),
            ),
            _ => ("i32(is_nan(f32(x)) || x != In())", Interval::up_to(1)),
        };
        self.mapped(formula, dtype, bounds)
    }

    /// Each element from `yes` or `no`, as this mask says. The three have one shape.
    pub(super) fn choose(&self, yes: &Self, no: &Self) -> Self {
        let program = Program::new("select", [include_str!("kernels/select.wgsl"), ""]);
        let launch = Launch::each(
            program,
            self.shape(),
            [yes, no, self].map(|x| Strided::of(&x.layout)),
            [],
        );
        Self::blank(self.shape(), yes.dtype, yes.bounds.with(no.bounds))
            .filled(launch, &[yes, no, self])
    }
}

pub(super) fn binary_formula(op: BinaryOp, dtype: DType) -> &'static str {
    match (op, number_for(dtype)) {
        (BinaryOp::Add, _) => "x + y",
        (BinaryOp::Sub, _) => "x - y",
        (BinaryOp::Mul, _) => "x * y",
        (BinaryOp::Div, _) => "x / y",
        (BinaryOp::Pow, WordType::Float) => "power(x, y)",
        (BinaryOp::Pow, WordType::Integer) => "integer_power(x, y)",
        (BinaryOp::Maximum, WordType::Float) => "maximum(x, y)",
        (BinaryOp::Maximum, WordType::Integer) => "max(x, y)",
        (BinaryOp::Minimum, WordType::Float) => "minimum(x, y)",
        (BinaryOp::Minimum, WordType::Integer) => "min(x, y)",
        (BinaryOp::Remainder, WordType::Float) => "float_remainder(x, y)",
        (BinaryOp::Remainder, WordType::Integer) => "integer_remainder(x, y)",
        (BinaryOp::Atan2, _) => "angle_of(x, y)",
    }
}
