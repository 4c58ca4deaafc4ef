use candle_core::{DType, Device, Tensor};

use super::{EncoderConfig, Framing};
use crate::{Error, Result};

const HEADER_BYTES: usize = 4 * size_of::<u32>();

/// What the encoder made of one picture. Held in half precision even when fresh, so a cache changes no result.
#[derive(Clone, Debug)]
pub struct Features {
    /// (patches, width), on the CPU.
    pub(super) tokens: Tensor,
    pub(super) framing: Framing,
}

impl Features {
    /// `tokens`: (patches, width), the patches row by row.
    pub fn new(tokens: &Tensor, framing: Framing) -> Result<Self> {
        Ok(Self { tokens: tokens.to_dtype(DType::F16)?.to_device(&Device::Cpu)?, framing })
    }

    pub fn framing(&self) -> Framing {
        self.framing
    }

    /// (images, patches, width) in half precision on the CPU: cheap to make ahead on another thread.
    pub fn stack<'a>(features: impl IntoIterator<Item = &'a Features>) -> Result<Tensor> {
        Ok(Tensor::stack(&features.into_iter().map(|features| &features.tokens).collect::<Vec<_>>(), 0)?)
    }

    /// A stack, as the models take it.
    pub fn upload(stack: &Tensor, device: &Device) -> Result<Tensor> {
        Ok(stack.to_device(device)?.to_dtype(DType::F32)?)
    }

    /// Four little-endian `u32` (patches, width, and the picture's width and height), then the values.
    pub fn to_bytes(&self) -> Vec<u8> {
        let [patches, width] = [0, 1].map(|axis| self.tokens.dims()[axis] as u32);
        let header = [patches, width, self.framing.width, self.framing.height].map(u32::to_le_bytes);
        [header.as_flattened(), &safetensors::View::data(&self.tokens)].concat()
    }

    /// The length of [`Features::to_bytes`] for what `encoder` makes.
    pub fn byte_length(encoder: &EncoderConfig) -> usize {
        HEADER_BYTES + DType::F16.size_in_bytes() * encoder.patches() * encoder.feature_width()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (header, values) = bytes.split_first_chunk::<HEADER_BYTES>().ok_or(Error::DamagedFeatures)?;
        let [patches, width, picture_width, picture_height] =
            std::array::from_fn(|index| u32::from_le_bytes(header.as_chunks().0[index]));
        if values.len() as u128 != 2 * u128::from(patches) * u128::from(width) {
            return Err(Error::DamagedFeatures);
        }
        let tokens = Tensor::from_raw_buffer(values, DType::F16, &[patches as usize, width as usize], &Device::Cpu)?;
        Ok(Self { tokens, framing: Framing { width: picture_width, height: picture_height } })
    }
}
