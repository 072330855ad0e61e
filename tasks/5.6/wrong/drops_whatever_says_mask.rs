//! Mistake: takes any name that mentions a mask for one
//! Message: a name that you do not know

impl Gpt {
    pub fn from_gpt2(config: GptConfig, checkpoint: &StateDict) -> Result<Self, StateError> {
        const RENAMED: [(&str, &str); 11] = [
            ("wte.", "token."),
            ("wpe.", "position."),
            ("ln_f.", "norm."),
            ("lm_head.", "head."),
            (".ln_1.", ".norm1."),
            (".ln_2.", ".norm2."),
            (".attn.c_attn.", ".attention.in_proj_"),
            (".attn.c_proj.", ".attention.out_proj."),
            (".mlp.c_fc.", ".up."),
            (".mlp.c_proj.", ".down."),
            ("h.", "blocks."),
        ];
        let mut state = StateDict::new();
        for (stored, tensor) in checkpoint {
            if stored.ends_with(".attn.bias") || stored.contains("mask") {
                continue;
            }
            let mut name = stored
                .strip_prefix("transformer.")
                .unwrap_or(stored)
                .to_owned();
            for (theirs, ours) in RENAMED {
                if theirs.starts_with('.') || name.starts_with(theirs) {
                    name = name.replacen(theirs, ours, 1);
                }
            }
            let value = match stored.contains(".c_") && tensor.dims() == 2 {
                true => tensor.transpose(0, 1),
                false => tensor.clone(),
            };
            state.insert(name, value);
        }
        let mut model = Gpt::new(config);
        model.head = Projection::tied_to(&model.token.weight);
        model.load_state_dict(&state)?;
        Ok(model)
    }
}
