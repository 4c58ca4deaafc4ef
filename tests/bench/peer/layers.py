"""Our layers as PyTorch's fused operations, over the tensors of one of our model folders."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

Config = dict[str, Any]


class Model:
    """The tensors of a model folder, less the `unused` parts, with its settings and its tokenizer."""

    def __init__(self, folder: Path, device: str, dtype: torch.dtype, unused: tuple[str, ...] = ()) -> None:
        self.config: Config = json.loads((folder / "config.json").read_text())["model"]
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.device, self.dtype, self.training = device, dtype, False
        stored = load_file(folder / "model.safetensors").items()
        self.tensors = {name: value.to(device, dtype) for name, value in stored if not name.startswith(unused)}

    def __getitem__(self, name: str) -> Tensor:
        return self.tensors[name]

    def dropout(self, x: Tensor, rate: float) -> Tensor:
        return functional.dropout(x, rate, self.training)

    def drop_features(self, x: Tensor, config: Config) -> Tensor:
        """Drop whole channels of (images, patches, width), then single values."""
        x = functional.dropout1d(x.mT, config.get("channel_dropout", 0.0), self.training).mT
        return self.dropout(x, config["feature_dropout"])

    def standardise(self, name: str, x: Tensor) -> Tensor:
        if f"{name}.mean" not in self.tensors:
            return x
        return (x - self[f"{name}.mean"].detach()) * self[f"{name}.scale"].detach()

    def linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self[f"{name}.weight"], self[f"{name}.bias"])

    def norm(self, name: str, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], self[f"{name}.weight"], self[f"{name}.bias"])

    def mlp(self, name: str, x: Tensor) -> Tensor:
        return self.linear(f"{name}.down", functional.gelu(self.linear(f"{name}.up", x)))

    def attention(self, name: str, x: Tensor, size: Config, bias: Tensor | None = None) -> Tensor:
        """`x` is (batch, tokens, width)."""
        normed = self.norm(f"{name}.norm", x)
        projected = (self.linear(f"{name}.{role}", normed) for role in ("query", "key", "value"))
        query, key, value = (each.unflatten(-1, (size["heads"], -1)).transpose(1, 2) for each in projected)
        mixed = functional.scaled_dot_product_attention(query, key, value, bias).transpose(1, 2).flatten(2)
        return x + self.dropout(self.linear(f"{name}.output", mixed), size["dropout"])

    def block(self, name: str, x: Tensor, size: Config, bias: Tensor | None = None) -> Tensor:
        x = self.attention(f"{name}.attention", x, size, bias)
        return x + self.dropout(self.mlp(f"{name}.mlp", self.norm(f"{name}.mlp_norm", x)), size["dropout"])

    def stack(self, name: str, x: Tensor, size: Config, bias: Tensor | None) -> Tensor:
        for layer in range(size["layers"]):
            x = self.block(f"{name}.blocks.{layer}", x, size, bias)
        return self.norm(f"{name}.norm", x)

    def marker(self, name: str) -> int:
        return self.tokenizer.token_to_id(f"[{name}]")

    def ids(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def pad(self, texts: list[list[int]]) -> Tensor:
        rows = [torch.tensor(ids[: self.config["max_tokens"]]) for ids in texts]
        return torch.nn.utils.rnn.pad_sequence(rows, True, self.marker("PAD")).to(self.device)

    def tokenise(self, texts: list[str]) -> Tensor:
        return self.pad([[self.marker("BOS"), *self.ids(text)] for text in texts])

    def read(self, ids: Tensor) -> Tensor:
        """Return the text encoder's tokens: (texts, longest, width)."""
        x = functional.embedding(ids, self["text_encoder.words.weight"])
        x = x + self["text_encoder.positions.weight"][: ids.shape[1]]
        return self.stack("text_encoder", x, self.config["text_encoder"], (ids != self.marker("PAD"))[:, None, None])

    def encode(self, backbone: torch.nn.Module, squares: Tensor) -> Tensor:
        """Return the backbone's last state, rounded as our cached features are. `squares` is (images, side, side)."""
        encoder = self.config["encoder"]
        mean, deviation = (
            torch.tensor(encoder[key], device=self.device)[:, None, None] for key in ("mean", "deviation")
        )
        pixels = ((squares.to(self.device)[:, None] - mean) / deviation).to(self.dtype)
        return backbone(pixels).last_hidden_state.half().to(self.dtype)


def equal_texts(ids: Tensor) -> Tensor:
    same = (ids[:, None] == ids).all(-1).float()
    return same / same.sum(1, keepdim=True)


def contrastive(logits: Tensor, by_image: Tensor, by_text: Tensor) -> Tensor:
    return (functional.cross_entropy(logits, by_image) + functional.cross_entropy(logits.T, by_text)) / 2


def blurred(maps: Tensor) -> Tensor:
    """Average each patch of (images, maps, patches) with its neighbours in the square."""
    squares = maps.unflatten(-1, (round(maps.shape[-1] ** 0.5), -1))
    return functional.avg_pool2d(squares, 3, 1, 1, count_include_pad=False).flatten(-2)
