//! Running totals.

use crate::profile;
use crate::tensor::{Int, Operation, Tensor};

impl Tensor {
    /// Running totals along `axis`. Bytes and truth values are summed as i64.
    #[track_caller]
    pub fn cumsum(&self, axis: impl Int) -> Tensor {
        let _name = profile::operation("cumsum");
        let axis = self.axis("accumulate", axis);
        let x = self.detach().numbers().with_an_axis();
        let backend = self.backend_for("accumulate", x.shape(), x.dtype());
        let totals = backend.cumsum(&x.array, axis);
        Operation::new("cumsum", self.sibling(totals).reshape(self.shape()))
            .rule(self, move |grad| grad.flip(axis).cumsum(axis).flip(axis))
            .finish()
    }
}
