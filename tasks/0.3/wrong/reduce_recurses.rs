//! Mistake: uses a stack frame for each value
//! Message: can be long

pub fn reduce(values: &[f64], start: f64, f: impl Fn(f64, f64) -> f64) -> f64 {
    fn go(values: &[f64], start: f64, f: &dyn Fn(f64, f64) -> f64) -> f64 {
        match values.split_last() {
            Some((&last, rest)) => f(go(rest, start, f), last),
            None => start,
        }
    }
    go(values, start, &f)
}
