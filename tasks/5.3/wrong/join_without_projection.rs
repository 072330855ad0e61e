//! Mistake: leaves out `out_proj`
//! Message: go through `out_proj`

impl MultiheadAttention {
    pub fn join_heads(&self, results: &Tensor) -> Tensor {
        let shape = results.shape();
        results
            .transpose(1, 2)
            .reshape([shape[0], shape[2], shape[1] * shape[3]])
    }
}
