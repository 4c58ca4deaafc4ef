use nn::{EncoderConfig, Family, Published, StackConfig, StageConfig};
use serde::{Deserialize, Serialize};

/// Its authors scale every picture to this, whatever size the encoder's configuration names. CvT runs at any size, so a wrong
/// one would raise no error.
const IMAGE_SIZE: usize = 384;

/// The architecture, as stored in a converted model's `config.json`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    pub encoder: EncoderConfig,
    /// Of the layer norm after the encoder.
    pub encoder_epsilon: f32,
    pub decoder: StackConfig,
    pub decoder_epsilon: f32,
    pub vocabulary: usize,
    /// The prompt and the report get half each.
    pub positions: usize,
}

/// The publisher's `config.json`. `transformers` may leave out a setting that has its default value.
#[derive(Deserialize)]
pub(crate) struct PublishedConfig {
    encoder: Cvt,
    decoder: Bert,
}

#[derive(Deserialize)]
#[serde(default)]
struct Cvt {
    depth: [usize; 3],
    embed_dim: [usize; 3],
    num_heads: [usize; 3],
    layer_norm_eps: f32,
}

impl Default for Cvt {
    fn default() -> Self {
        Self { depth: [1, 2, 10], embed_dim: [64, 192, 384], num_heads: [1, 3, 6], layer_norm_eps: 1e-12 }
    }
}

#[derive(Deserialize)]
#[serde(default)]
struct Bert {
    num_hidden_layers: usize,
    hidden_size: usize,
    num_attention_heads: usize,
    intermediate_size: usize,
    vocab_size: usize,
    max_position_embeddings: usize,
    layer_norm_eps: f32,
}

impl Default for Bert {
    fn default() -> Self {
        Self {
            num_hidden_layers: 12,
            hidden_size: 768,
            num_attention_heads: 12,
            intermediate_size: 3072,
            vocab_size: 30_522,
            max_position_embeddings: 512,
            layer_norm_eps: 1e-12,
        }
    }
}

impl From<PublishedConfig> for Config {
    fn from(PublishedConfig { encoder: cvt, decoder: bert }: PublishedConfig) -> Self {
        let [first, second, StageConfig { layers, width, heads }] = std::array::from_fn(|stage| StageConfig {
            layers: cvt.depth[stage],
            width: cvt.embed_dim[stage],
            heads: cvt.num_heads[stage],
        });
        // The backbone is stored in the model, so it needs no source.
        let Published { source, revision, file, prefix, sha256 } = Published::at("");
        Self {
            encoder: EncoderConfig {
                frozen_layers: 0,
                family: Family::Cvt,
                source,
                revision,
                file,
                prefix,
                sha256,
                trained: true,
                early_stages: vec![first, second],
                layers,
                width,
                heads,
                patch_size: 16,
                feature_layers: vec![layers],
                image_size: IMAGE_SIZE,
                mean: [0.485, 0.456, 0.406],
                deviation: [0.229, 0.224, 0.225],
            },
            encoder_epsilon: cvt.layer_norm_eps,
            decoder: StackConfig {
                layers: bert.num_hidden_layers,
                width: bert.hidden_size,
                heads: bert.num_attention_heads,
                mlp_ratio: bert.intermediate_size / bert.hidden_size.max(1),
                dropout: 0.0,
            },
            decoder_epsilon: bert.layer_norm_eps,
            vocabulary: bert.vocab_size,
            positions: bert.max_position_embeddings,
        }
    }
}
