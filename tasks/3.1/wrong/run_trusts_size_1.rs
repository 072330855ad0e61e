//! Mistake: lets the stride of an axis of size 1 end the run
//! Message: axis of size 1

pub fn longest_run(shape: &[usize], strides: &[usize]) -> Run {
    let mut run = Run { length: 1, step: 1 };
    for (&size, &stride) in shape.iter().zip(strides).rev() {
        if size == 1 && run.length == 1 {
            continue;
        } else if run.length == 1 {
            run.step = stride;
        } else if stride != run.length * run.step {
            break;
        }
        run.length *= size;
    }
    run
}
