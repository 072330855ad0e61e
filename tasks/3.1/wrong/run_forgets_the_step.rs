//! Mistake: compares a stride with the run's length alone
//! Message: length times

pub fn longest_run(shape: &[usize], strides: &[usize]) -> Run {
    let mut run = Run { length: 1, step: 1 };
    for (&size, &stride) in shape.iter().zip(strides).rev() {
        if size == 1 {
            continue;
        } else if run.length == 1 {
            run.step = stride;
        } else if stride != run.length {
            break;
        }
        run.length *= size;
    }
    run
}
