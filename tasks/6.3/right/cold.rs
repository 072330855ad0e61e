//! Written by a model from the book alone, with no sight of the reference.

impl SlabAxis {
    fn fits(&self, extent: usize) -> bool {
        if self.stride == 0 {
            return false;
        }
        if self.count == 0 || self.block == 0 {
            return true;
        }
        if self.count > 1 && self.block > self.stride {
            return false;
        }
        (self.count - 1)
            .checked_mul(self.stride)
            .and_then(|n| n.checked_add(self.offset))
            .and_then(|n| n.checked_add(self.block))
            .is_some_and(|end| end <= extent)
    }
}

fn fewest_axes(shape: &[usize], strides: &[usize]) -> Vec<(usize, usize)> {
    let mut axes: Vec<(usize, usize)> = Vec::new();
    for (&size, &stride) in shape.iter().zip(strides) {
        if size == 1 {
            continue;
        }
        match axes.last_mut() {
            Some(outer) if outer.1 == size * stride => *outer = (outer.0 * size, stride),
            _ => axes.push((size, stride)),
        }
    }
    axes
}

fn memory_slab(shape: &[usize], strides: &[usize]) -> Option<MemorySlab> {
    if shape.contains(&0) {
        return Some(MemorySlab {
            parent: vec![1],
            axes: vec![SlabAxis::stepped(0, 1, 0)],
        });
    }
    let mut view = fewest_axes(shape, strides);
    if view.is_empty() {
        view.push((1, 1));
    }
    let (mut parent, mut axes) = (Vec::new(), Vec::new());
    let mut before = 0;
    for (k, &(size, stride)) in view.iter().enumerate() {
        if stride == 0 || (k > 0 && (size - 1) * stride >= before) {
            return None;
        }
        let own = if k == view.len() - 1 {
            1
        } else {
            gcd(before, stride)
        };
        let step = stride / own;
        parent.push(if k == 0 { size * step } else { before / own });
        axes.push(SlabAxis::stepped(0, step, size));
        before = own;
    }
    Some(MemorySlab { parent, axes })
}
