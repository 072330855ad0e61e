//! The transposed convolution, which is composed as a matrix product and col2im.

use crate::profile;
use crate::tensor::arguments::to_shape;
use crate::tensor::operand::promote_all;
use crate::tensor::{ConvOptions, Int, PerAxis, Tensor, fuse};
use crate::tensor_ops::{Fusion, Sliding, Window};

impl Tensor {
    /// The gradient of a [`conv2d`](Self::conv2d) for its input, as an operation: each pixel of
    /// `[batch, channels, height, width]` paints `weight`, `[channels, outputs / groups, height, width]`.
    ///
    /// A stride enlarges the image, and padding trims it. Several sizes convolve to the same one, so
    /// `output_padding` says how many more rows and columns to end with. The batch axis may be left out.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let (images, weight) = (Tensor::ones([8, 6, 7, 7]), Tensor::ones([6, 3, 3, 3]));
    /// let options = ConvOptions::new().stride(2).padding(1);
    /// assert_eq!(images.conv_transpose2d(&weight, options, 1).shape(), [8, 3, 14, 14]);
    /// ```
    #[track_caller]
    pub fn conv_transpose2d(
        &self,
        weight: &Tensor,
        options: ConvOptions<2>,
        output_padding: impl PerAxis<2>,
    ) -> Tensor {
        let _name = profile::operation("conv_transpose2d");
        let (extra, groups) = (output_padding.per_axis(), options.groups);
        let [x, weight] = promote_all("convolve", [self, weight]);
        let x = if x.dims() == 3 { x.unsqueeze(0) } else { x };
        let painted = match painted(x.shape(), weight.shape(), options, extra) {
            Ok(painted) => painted,
            Err(fault) => {
                let (a, b) = (self.shape(), weight.shape());
                panic!("cannot take the transposed convolution of {a:?} with {b:?}: {fault}")
            }
        };
        let shape = [
            x.length(0),
            groups * weight.length(1),
            painted[0],
            painted[1],
        ];
        x.check_room("convolve", &to_shape("convolve into", shape), x.dtype());
        let (size, padding) = ([2, 3].map(|axis| weight.length(axis)), options.padding);
        let sliding = Sliding {
            window: Window::new(size, options.stride, options.dilation),
            padding,
        };
        let image = [0, 1].map(|a| painted[a].saturating_add(extra[a]) - 2 * padding[a]);
        let composed = move |inputs: &[Tensor]| {
            paint(&inputs[0], &inputs[1], sliding, groups, [painted, extra])
        };
        let images = match fuse(
            Fusion::ConvTranspose {
                sliding,
                groups,
                image,
            },
            &[&x, &weight],
            composed,
        ) {
            Some(images) => images,
            None => paint(&x, &weight, sliding, groups, [painted, extra]),
        };
        if self.dims() == 3 {
            images.squeeze(0)
        } else {
            images
        }
    }
}

#[track_caller]
fn paint(
    x: &Tensor,
    weight: &Tensor,
    sliding: Sliding,
    groups: usize,
    [painted, extra]: [[usize; 2]; 2],
) -> Tensor {
    let (&[batch, channels, height, width], &[_, each, rows, columns]) =
        (x.shape(), weight.shape())
    else {
        unreachable!("each has four axes");
    };
    let kernels = weight.reshape([groups, channels / groups, each * rows * columns]);
    let pixels = x.reshape([batch, groups, channels / groups, height * width]);
    let patches = kernels.transpose(1, 2).matmul(&pixels);
    let patches = patches.reshape([batch, groups * each, rows, columns, height, width]);
    let [down, across] = extra.map(|amount| (0, amount.to_isize()));
    let mut image = patches.col2im(sliding.window, painted).pad(&[across, down]);
    for (axis, trimmed) in [2, 3].into_iter().zip(sliding.padding) {
        image = image.narrow(axis, trimmed, image.length(axis) - 2 * trimmed);
    }
    image
}

/// The height and width that the kernels cover, or why they cannot be painted.
fn painted(
    input: &[usize],
    weight: &[usize],
    options: ConvOptions<2>,
    extra: [usize; 2],
) -> Result<[usize; 2], String> {
    let (stride, dilation, groups) = (options.stride, options.dilation, options.groups);
    if input.len() != 4 || weight.len() != 4 {
        return Err("each needs 4 axes, though the input may leave out its batch".into());
    } else if groups == 0 || stride.contains(&0) || dilation.contains(&0) {
        return Err("the stride, the dilation and the groups must be at least 1".into());
    } else if weight.contains(&0) || input[1..].contains(&0) {
        return Err("only the batch may be empty".into());
    } else if weight[0] != input[1] {
        let (wanted, given) = (weight[0], input[1]);
        return Err(format!(
            "the weight takes {wanted} channels, and the input has {given}"
        ));
    } else if !weight[0].is_multiple_of(groups) {
        return Err(format!(
            "{} channels do not split into {groups} groups",
            weight[0]
        ));
    } else if (0..2).any(|a| extra[a] >= stride[a].max(dilation[a])) {
        return Err("the output padding must be less than the stride or the dilation".into());
    }
    let painted = [0, 1].map(|a| {
        let reach = (weight[2 + a] - 1).saturating_mul(dilation[a]);
        ((input[2 + a] - 1).saturating_mul(stride[a])).saturating_add(reach.saturating_add(1))
    });
    let is_trimmed_away =
        |a: usize| painted[a].saturating_add(extra[a]) <= options.padding[a].saturating_mul(2);
    match (0..2).any(is_trimmed_away) {
        true => Err("the padding leaves no output".into()),
        false => Ok(painted),
    }
}
