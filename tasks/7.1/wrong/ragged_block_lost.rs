//! Mistake: rounds the count of blocks down
//! Message: so round up

impl ArrayGrid {
    pub fn grid_shape(&self) -> Vec<usize> {
        let axes = self.shape.iter().zip(&self.block_shape);
        axes.map(|(&length, &side)| length / side.max(1)).collect()
    }
}
