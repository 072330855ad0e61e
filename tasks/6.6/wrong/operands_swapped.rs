//! Mistake: subtracts the left from the right
//! Message: the left one first

impl Formula {
    pub fn apply(&self, inputs: &[Vec<f32>]) -> Vec<f32> {
        let zip = |left: &Self, right: &Self, op: fn(f32, f32) -> f32| {
            let pairs = left.apply(inputs).into_iter().zip(right.apply(inputs));
            pairs.map(|(x, y)| op(x, y)).collect()
        };
        match self {
            Self::Input(number) => inputs[*number].clone(),
            Self::Number(value) => vec![*value; inputs[0].len()],
            Self::Sqrt(inner) => inner.apply(inputs).into_iter().map(f32::sqrt).collect(),
            Self::Add(left, right) => zip(left, right, |x, y| x + y),
            Self::Sub(left, right) => zip(left, right, |x, y| y - x),
            Self::Mul(left, right) => zip(left, right, |x, y| x * y),
        }
    }
}
