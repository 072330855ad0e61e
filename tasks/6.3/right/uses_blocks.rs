//! Counts in 128 bits, merges from the inside out, and uses a block to accept more views.

impl SlabAxis {
    pub fn fits(&self, extent: usize) -> bool {
        let [offset, stride, count, block] =
            [self.offset, self.stride, self.count, self.block].map(|n| n as u128);
        match (stride, count, block) {
            (0, _, _) => false,
            (_, 0, _) | (_, _, 0) => true,
            (_, 2.., _) if block > stride => false,
            _ => offset + (count - 1) * stride + block <= extent as u128,
        }
    }
}

pub fn fewest_axes(shape: &[usize], strides: &[usize]) -> Vec<(usize, usize)> {
    let mut axes = Vec::new();
    for k in (0..shape.len()).rev().filter(|&k| shape[k] > 1) {
        match axes.first().copied() {
            Some((run, step)) if run * step == strides[k] => axes[0] = (run * shape[k], step),
            _ => axes.insert(0, (shape[k], strides[k])),
        }
    }
    axes
}

pub fn memory_slab(shape: &[usize], strides: &[usize]) -> Option<MemorySlab> {
    let size: usize = shape.iter().product();
    if size <= 1 {
        let (parent, axes) = (vec![7], vec![SlabAxis::from(0..size)]);
        return Some(MemorySlab { parent, axes });
    }
    let (mut left, mut block) = (fewest_axes(shape, strides), 1);
    if left.iter().any(|axis| axis.1 == 0) {
        return None;
    }
    if let [_, .., (run, 1)] = left[..] {
        block = run;
        left.pop();
    }
    let (mut parent, mut axes) = (Vec::new(), Vec::new());
    while let Some((count, stride)) = left.pop() {
        let reach = (count - 1) * stride + block;
        let extent = left.iter().map(|axis| axis.1).reduce(gcd).unwrap_or(reach);
        if block > stride || reach > extent {
            return None;
        }
        left.iter_mut().for_each(|axis| axis.1 /= extent);
        parent.insert(0, extent);
        let stepped = SlabAxis::stepped(0, stride, count);
        axes.insert(0, SlabAxis { block, ..stepped });
        block = 1;
    }
    Some(MemorySlab { parent, axes })
}
