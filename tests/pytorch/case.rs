//! A recorded case, as README.md describes it.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Case {
    pub name: String,
    pub steps: Vec<Step>,
    #[serde(default)]
    pub error: bool,
    #[serde(default)]
    pub tolerance: f64,
    #[serde(default)]
    pub shape: Vec<usize>,
    #[serde(default)]
    pub output: Numbers,
    pub upstream: Option<Numbers>,
    pub grads: Option<Vec<Numbers>>,
    pub second: Option<Vec<Numbers>>,
}

#[derive(Deserialize)]
pub struct Step {
    pub op: String,
    #[serde(default, rename = "in")]
    pub inputs: Vec<usize>,
    #[serde(default)]
    pub args: Vec<Value>,
    #[serde(default)]
    pub kind: String,
    #[serde(default)]
    pub shape: Vec<usize>,
    #[serde(default)]
    pub data: Numbers,
}

#[derive(Default, Deserialize)]
#[serde(from = "Vec<Value>")]
pub struct Numbers(pub Vec<f64>);

impl From<Vec<Value>> for Numbers {
    fn from(values: Vec<Value>) -> Self {
        Self(values.iter().map(number).collect())
    }
}

/// JSON has no NaN or infinity, so they come as strings.
pub fn number(value: &Value) -> f64 {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
    number.unwrap_or_else(|| panic!("{value} is not a number"))
}
