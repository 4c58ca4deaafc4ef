"""A ViT or DINOv2 under PyTorch, in f32 or with its own 8-bit quantisation."""

import warnings
from pathlib import Path

import torch
import transformers
from torch import Tensor


def load(folder: Path, device: str, dtype: torch.dtype, eight_bit: bool) -> transformers.PreTrainedModel:
    pooling = {"add_pooling_layer": False} if folder.name == "vit" else {}
    model = transformers.AutoModel.from_pretrained(folder, **pooling).to(device, dtype)
    with warnings.catch_warnings(action="ignore"):
        return torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear}) if eight_bit else model


def features(model: transformers.PreTrainedModel, layers: list[int], pixels: Tensor) -> Tensor:
    """From normalised pixels of (images, 3, side, side) to (images, tokens, width for each of `layers`)."""
    output = model(pixels.to(model.device, model.dtype), output_hidden_states=len(layers) > 1)
    earlier = [model.layernorm(output.hidden_states[layer]) for layer in layers[:-1]]
    return torch.cat([*earlier, output.last_hidden_state], -1)
