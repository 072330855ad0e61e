//! Mistake: takes every element to have eight bytes
//! Message: by the bytes of one

impl ArrayGrid {
    pub fn bytes(&self) -> usize {
        self.shape.iter().product::<usize>() * 8
    }
}
