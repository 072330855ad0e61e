//! Written by a model from the book alone, with no sight of the reference.

impl Gpt {
    fn from_gpt2(config: GptConfig, checkpoint: &StateDict) -> Result<Self, StateError> {
        let mut model = Gpt::new(config);
        model.head = Projection::tied_to(&model.token.weight);
        let mut state = StateDict::new();
        for (name, tensor) in checkpoint {
            let name = name.strip_prefix("transformer.").unwrap_or(name);
            let parts: Vec<&str> = name.split('.').collect();
            let new = match parts[..] {
                ["h", _, "attn", "bias" | "masked_bias"] => continue,
                ["wte", p] => format!("token.{p}"),
                ["wpe", p] => format!("position.{p}"),
                ["ln_f", p] => format!("norm.{p}"),
                ["lm_head", p] => format!("head.{p}"),
                ["h", n, "ln_1", p] => format!("blocks.{n}.norm1.{p}"),
                ["h", n, "ln_2", p] => format!("blocks.{n}.norm2.{p}"),
                ["h", n, "attn", "c_attn", p] => format!("blocks.{n}.attention.in_proj_{p}"),
                ["h", n, "attn", "c_proj", p] => format!("blocks.{n}.attention.out_proj.{p}"),
                ["h", n, "mlp", "c_fc", p] => format!("blocks.{n}.up.{p}"),
                ["h", n, "mlp", "c_proj", p] => format!("blocks.{n}.down.{p}"),
                _ => name.to_owned(),
            };
            let flip = name.contains(".c_") && name.ends_with(".weight") && tensor.dims() == 2;
            state.insert(
                new,
                if flip {
                    tensor.transpose(0, 1)
                } else {
                    tensor.clone()
                },
            );
        }
        model.load_state_dict(&state)?;
        Ok(model)
    }
}
