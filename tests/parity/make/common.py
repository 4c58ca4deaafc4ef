"""Random weights, plain layers, and the files that a reference is kept in."""

import json
import math
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

REFERENCES = Path(__file__).parent.parent / "references"
WIDTH = 8
HEADS = 2


def folder(name: str) -> Path:
    (REFERENCES / name).mkdir(parents=True, exist_ok=True)
    return REFERENCES / name


def save(name: str, tensors: dict[str, Tensor], facts: dict[str, object] | None = None) -> None:
    """Write a reference: its tensors, and what is no tensor as JSON."""
    copies = {key: tensor.detach().clone().contiguous() for key, tensor in tensors.items()}
    save_file(copies, folder(name) / "expected.safetensors")
    if facts:
        (folder(name) / "expected.json").write_text(json.dumps(facts) + "\n")


def under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def random_like(name: str, shape: tuple[int, ...]) -> Tensor:
    """Zeros and ones hide mistakes, so biases, norms and batch statistics are random too."""
    if name.endswith("running_var"):
        return torch.rand(shape) + 0.5
    scales = len(shape) == 1 and not name.endswith(("bias", "running_mean"))
    return torch.randn(shape) * 0.3 + scales


class Weights:
    """A model's tensors, each drawn when it is first asked for, and the layers that both papers are made of."""

    def __init__(self) -> None:
        self.tensors: dict[str, Tensor] = {}

    def __call__(self, name: str, *shape: int) -> Tensor:
        if name not in self.tensors:
            self.tensors[name] = random_like(name, shape).requires_grad_()
        return self.tensors[name]

    def gradients(self) -> dict[str, Tensor]:
        return {name: tensor.grad for name, tensor in self.tensors.items() if tensor.grad is not None}

    def linear(self, name: str, x: Tensor, outputs: int = WIDTH) -> Tensor:
        return functional.linear(x, self(f"{name}.weight", outputs, x.shape[-1]), self(f"{name}.bias", outputs))

    def norm(self, name: str, x: Tensor) -> Tensor:
        return functional.layer_norm(x, [WIDTH], self(f"{name}.weight", WIDTH), self(f"{name}.bias", WIDTH))

    def mlp(self, name: str, x: Tensor, hidden: int) -> Tensor:
        return self.linear(f"{name}.down", functional.gelu(self.linear(f"{name}.up", x, hidden)))

    def attention(self, name: str, z: Tensor, bias: Tensor | float = 0.0) -> Tensor:
        """Pre-norm residual self-attention over (.., tokens, width): HERGen's equations 1 to 3."""
        normed = self.norm(f"{name}.norm", z)
        q, k, v = (
            self.linear(f"{name}.{role}", normed).unflatten(-1, (HEADS, -1)).transpose(-2, -3)
            for role in ("query", "key", "value")
        )
        alpha = torch.softmax(q @ k.mT / q.shape[-1] ** 0.5 + bias, dim=-1)
        return z + self.linear(f"{name}.output", (alpha @ v).transpose(-2, -3).flatten(-2))

    def block(self, name: str, z: Tensor, bias: Tensor | float = 0.0) -> Tensor:
        z = self.attention(f"{name}.attention", z, bias)
        return z + self.mlp(f"{name}.mlp", self.norm(f"{name}.mlp_norm", z), 2 * WIDTH)


def blurred(maps: Tensor) -> Tensor:
    """Average each patch of (images, maps, patches) with its neighbours in the square."""
    squares = maps.unflatten(-1, (math.isqrt(maps.shape[-1]), -1))
    return functional.avg_pool2d(squares, 3, 1, 1, count_include_pad=False).flatten(-2)


def positives(texts: list[str]) -> Tensor:
    """The one-hot alignment labels, except that equal texts share theirs."""
    equal = torch.tensor([[float(a == b) for b in texts] for a in texts])
    return equal / equal.sum(1, keepdim=True)
