//! Mistake: divides by the side of an empty axis
//! Message: do not divide by that side

impl ArrayGrid {
    pub fn grid_shape(&self) -> Vec<usize> {
        let axes = self.shape.iter().zip(&self.block_shape);
        axes.map(|(&length, &side)| length.div_ceil(side)).collect()
    }
}
