//! Mistake: takes the view's own stride as the parent's
//! Message: of all the strides before

pub fn memory_slab(shape: &[usize], strides: &[usize]) -> Option<MemorySlab> {
    if shape.contains(&0) {
        let (parent, axes) = (vec![1], vec![SlabAxis::from(0..0)]);
        return Some(MemorySlab { parent, axes });
    }
    let mut view = fewest_axes(shape, strides);
    if view.is_empty() {
        view.push((1, 1));
    }
    if view.iter().any(|axis| axis.1 == 0) {
        return None;
    }
    let (mut parent, mut axes, mut row) = (Vec::new(), Vec::new(), 0);
    for (k, &(size, stride)) in view.iter().enumerate() {
        if k > 0 && (size - 1) * stride >= row {
            return None;
        }
        let unit = if k + 1 == view.len() { 1 } else { stride };
        let step = stride / unit;
        parent.push(if k == 0 { size * step } else { row / unit });
        axes.push(SlabAxis::stepped(0, step, size));
        row = unit;
    }
    Some(MemorySlab { parent, axes })
}
