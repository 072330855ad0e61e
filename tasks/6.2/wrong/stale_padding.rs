//! Mistake: takes the output to be zeros already
//! Message: write the padding too

impl RandomCrop {
    fn cut<T: Copy + Default>(
        &self,
        input: &[T],
        [height, width]: [usize; 2],
        output: &mut [T],
        draws: &mut Draws,
    ) {
        let ([rows, columns], padding) = (self.size, self.padding);
        let top = draws.below(height + 2 * padding - rows + 1);
        let left = draws.below(width + 2 * padding - columns + 1);
        let down = top.max(padding)..(top + rows).min(padding + height);
        let across = left.max(padding)..(left + columns).min(padding + width);

        if across.is_empty() {
            return;
        }
        let planes = input.chunks_exact(height * width);
        for (plane, window) in planes.zip(output.chunks_exact_mut(rows * columns)) {
            for y in down.clone() {
                let from = &plane[(y - padding) * width + across.start - padding..];
                let to = &mut window[(y - top) * columns + across.start - left..];
                to[..across.len()].copy_from_slice(&from[..across.len()]);
            }
        }
    }
}
