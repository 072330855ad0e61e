//! Mistake: joins by a reshape alone
//! Message: transpose before you reshape

impl MultiheadAttention {
    pub fn join_heads(&self, results: &Tensor) -> Tensor {
        let shape = results.shape();
        let joined = [shape[0], shape[2], shape[1] * shape[3]];
        self.out_proj.forward(&results.reshape(joined))
    }
}
