//! Arrays as JSON: `{"name": {"shape": [2], "data": [1.0, 2.0]}}`, with the data in row-major order.

use std::io::{self, Write};

use matchstick::nn::StateDict;
use matchstick::prelude::*;
use serde_json::{Value, json};

/// Writes one line, an element at a time, since a tree of values would be many times the data's size.
pub fn write(out: &mut impl Write, tensors: &StateDict) -> io::Result<()> {
    let comma = |place: usize| if place == 0 { "" } else { "," };
    write!(out, "{{")?;
    for (place, (name, tensor)) in tensors.iter().enumerate() {
        let (name, shape) = (json!(name), json!(tensor.shape()));
        write!(out, r#"{}{name}:{{"shape":{shape},"data":["#, comma(place))?;
        for (place, value) in values(tensor).enumerate() {
            write!(out, "{}{value}", comma(place))?;
        }
        write!(out, "]}}")?;
    }
    writeln!(out, "}}")
}

fn values(tensor: &Tensor) -> Box<dyn Iterator<Item = Value>> {
    match tensor.dtype() {
        DType::F32 | DType::F64 => Box::new(tensor.to_vec().into_iter().map(float)),
        _ => Box::new(tensor.to_vec::<i64>().into_iter().map(Value::from)),
    }
}

/// JSON has no number for these three. Python's `float` and JavaScript's `Number` read the strings.
fn float(value: f64) -> Value {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if value.is_nan() => "NaN".into(),
        _ => value.into(),
    }
}
