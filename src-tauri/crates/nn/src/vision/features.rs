use candle_core::{DType, Device, Storage, Tensor};
use half::f16;
use half::slice::HalfFloatSliceExt;

use crate::kernels::{VALUES_PER_TASK, written_in_runs};
use crate::patch_maps::neighbours;
use crate::{Error, Framing, Result};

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

    /// What a backbone would read, a row of pixels in the place of each patch: the input of a model that trains it.
    pub fn of_square(values: &[f32], framing: Framing) -> Result<Self> {
        let mut halves = vec![f16::ZERO; values.len()];
        halves.convert_from_f32_slice(values);
        Ok(Self { tokens: Tensor::from_vec(halves, (values.len().isqrt(), ()), &Device::Cpu)?, framing })
    }

    pub fn framing(&self) -> Framing {
        self.framing
    }

    /// As they lie on another picture, of which `framing` is. `sources` has, for each of its patches, the point of this
    /// square that shows the same.
    pub fn warped(&self, sources: impl Iterator<Item = [f32; 2]>, framing: Framing) -> Result<Self> {
        let (patches, width) = self.tokens.dims2()?;
        let own: Vec<f32> = self.tokens.to_dtype(DType::F32)?.flatten_all()?.to_vec1()?;
        let mut mixed = vec![0.0; own.len()];
        for (token, source) in mixed.chunks_mut(width).zip(sources) {
            for (patch, share) in neighbours(patches.isqrt(), source) {
                token.iter_mut().zip(&own[patch * width..]).for_each(|(sum, value)| *sum += share * value);
            }
        }
        Self::new(&Tensor::from_vec(mixed, (patches, width), &Device::Cpu)?, framing)
    }

    /// (images, patches, width) in half precision on the CPU: cheap to make ahead on another thread.
    pub fn stack<'a>(features: impl IntoIterator<Item = &'a Features>) -> Result<Tensor> {
        Ok(Tensor::stack(&features.into_iter().map(|features| &features.tokens).collect::<Vec<_>>(), 0)?)
    }

    /// (images, patches, width), as the models take it.
    pub fn batch<'a>(features: impl IntoIterator<Item = &'a Features>, device: &Device) -> Result<Tensor> {
        Self::upload(&Self::stack(features)?, device)
    }

    /// A stack, as the models take it.
    pub fn upload(stack: &Tensor, device: &Device) -> Result<Tensor> {
        if !device.is_cpu() {
            return Ok(stack.to_device(device)?.to_dtype(DType::F32)?);
        }
        // candle would widen one value at a time.
        let stack = stack.contiguous()?;
        let (storage, layout) = stack.storage_and_layout();
        let Storage::Cpu(storage) = &*storage else { return Ok(stack.to_device(device)?.to_dtype(DType::F32)?) };
        let halves = &storage.as_slice::<f16>()?[layout.start_offset()..][..stack.elem_count()];
        let values = written_in_runs(halves.len(), VALUES_PER_TASK, |start, values| {
            halves[start..][..values.len()].convert_to_f32_slice(values);
        });
        Ok(Tensor::from_vec(values, stack.shape(), device)?)
    }

    /// Four little-endian `u32` (patches, width, and the picture's width and height), then the values, any field, then a CRC-32
    /// of all that.
    pub fn to_bytes(&self) -> Vec<u8> {
        let [patches, width] = [0, 1].map(|axis| self.tokens.dims()[axis] as u32);
        let header = [patches, width, self.framing.width, self.framing.height].map(u32::to_le_bytes);
        let mut bytes =
            [header.as_flattened(), &safetensors::View::data(&self.tokens), &self.framing.field_bytes()].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let whole = bytes.split_last_chunk().filter(|(all, sum)| crc32fast::hash(all).to_le_bytes() == **sum);
        let (bytes, _) = whole.ok_or(Error::DamagedFeatures)?;
        let (header, values) = bytes.split_first_chunk::<HEADER_BYTES>().ok_or(Error::DamagedFeatures)?;
        let [patches, width, picture_width, picture_height] =
            std::array::from_fn(|index| u32::from_le_bytes(header.as_chunks().0[index]));
        let length = usize::try_from(2 * u128::from(patches) * u128::from(width)).unwrap_or(usize::MAX);
        let (values, field) = values.split_at_checked(length).filter(|_| length > 0).ok_or(Error::DamagedFeatures)?;
        let framing =
            Framing::whole(picture_width, picture_height).with_field_bytes(field).ok_or(Error::DamagedFeatures)?;
        let tokens = Tensor::from_raw_buffer(values, DType::F16, &[patches as usize, width as usize], &Device::Cpu)?;
        Ok(Self { tokens, framing })
    }
}
