//! Splits each name at its dots, and matches the parts.

impl Gpt {
    pub fn from_gpt2(config: GptConfig, checkpoint: &StateDict) -> Result<Self, StateError> {
        let mut gpt = Self::new(config);
        gpt.head.weight = gpt.token.weight.clone();
        let mut renamed = StateDict::new();
        for (name, value) in checkpoint {
            let parts: Vec<&str> = name.trim_start_matches("transformer.").split('.').collect();
            let (ours, turn) = match parts[..] {
                ["h", _, "attn", "bias" | "masked_bias"] => continue,
                ["wte", end] => (format!("token.{end}"), false),
                ["wpe", end] => (format!("position.{end}"), false),
                ["ln_f", end] => (format!("norm.{end}"), false),
                ["lm_head", end] => (format!("head.{end}"), false),
                ["h", n, "ln_1", end] => (format!("blocks.{n}.norm1.{end}"), false),
                ["h", n, "ln_2", end] => (format!("blocks.{n}.norm2.{end}"), false),
                ["h", n, "attn", "c_attn", end] => {
                    (format!("blocks.{n}.attention.in_proj_{end}"), true)
                }
                ["h", n, "attn", "c_proj", end] => {
                    (format!("blocks.{n}.attention.out_proj.{end}"), true)
                }
                ["h", n, "mlp", "c_fc", end] => (format!("blocks.{n}.up.{end}"), true),
                ["h", n, "mlp", "c_proj", end] => (format!("blocks.{n}.down.{end}"), true),
                _ => (name.clone(), false),
            };
            let mut axes: Vec<usize> = (0..value.dims()).collect();
            if turn {
                axes.reverse();
            }
            renamed.insert(ours, value.permute(axes));
        }
        gpt.load_state_dict(&renamed).map(|()| gpt)
    }
}
