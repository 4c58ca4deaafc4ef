"""ProTrans's pretraining losses with the layers that the `paper` recipe takes from its authors' code."""

import torch
import transformers
from common import HEADS, WIDTH, Weights, folder, save, under
from protrans import ALIGNED, PATCHES, REPORTS, TEMPERATURE, alignment_loss
from torch import Tensor
from torch.nn import functional
from transformers import AutoTokenizer

HEAD_WIDTH = 5
LOSS_WEIGHTS = {"state": 1.0, "transition": 0.9, "reconstruction": 0.5}
# Each pair's transitions: finding, position and progression. Then its text, forward and reversed.
TRANSITIONS = [
    [("effusion", "left lung", 2), ("edema", None, 1)],
    [("edema", "lung", 1)],
    [("pneumonia", "left", 0), ("effusion", "lung", 2)],
]
TEXTS = [
    "effusion at left lung worsened. edema no change",
    "edema at lung no change",
    "pneumonia at left improved. effusion at lung worsened",
    "effusion at left lung improved. edema no change",
    "edema at lung no change",
    "pneumonia at left worsened. effusion at lung improved",
]


def attended(w: Weights, name: str, z: Tensor) -> Tensor:
    """Residual self-attention over (.., tokens, width), with no norm."""
    q, k, v = (
        w.linear(f"{name}.{role}", z).unflatten(-1, (HEADS, -1)).transpose(-2, -3) for role in ("query", "key", "value")
    )
    return z + w.linear(
        f"{name}.output", functional.scaled_dot_product_attention(q, k, v).transpose(-2, -3).flatten(-2)
    )


def frames(w: Weights, first: Tensor, direction: str, second: Tensor) -> tuple[Tensor, ...]:
    progression_map = w(f"progression.{direction}_map", PATCHES, WIDTH).expand_as(first)
    s = torch.stack([first, progression_map, second], dim=1) + w("progression.positions", 3, PATCHES, WIDTH)
    for block in ("progression.blocks.0", "progression.blocks.1"):
        s = attended(w, f"{block}.temporal", s.transpose(1, 2)).transpose(1, 2)
        s = w.norm(f"{block}.spatial.attention.norm", attended(w, f"{block}.spatial.attention", s))
        s = s + w.mlp(f"{block}.spatial.mlp", s, 2 * WIDTH)
    return s.unbind(1)


def head(w: Weights, name: str, tokens: Tensor) -> Tensor:
    return functional.normalize(w.linear(name, w.linear(f"{name}.hidden", tokens, HEAD_WIDTH).relu(), ALIGNED), dim=-1)


def logits(w: Weights, tokens: list[Tensor], texts: list[str]) -> Tensor:
    """States and transitions pass the same head."""
    tokenizer = AutoTokenizer.from_pretrained(folder("bert"))
    bert = transformers.BertModel.from_pretrained(folder("bert"))
    words = [head(w, "text_alignment", bert(**tokenizer(it, return_tensors="pt")).last_hidden_state[0]) for it in texts]
    tables = [head(w, "state_alignment", torch.cat(tokens)) @ text.T for text in words]
    return torch.stack([(table.amax(2).mean(1) + table.amax(1).mean(1)) / 2 for table in tables], 1) / TEMPERATURE


def rebuilding_loss(w: Weights, direction: str, source: Tensor, progression: Tensor, target: Tensor) -> Tensor:
    rebuilt = w.linear(f"reconstruction.{direction}", source.detach() + progression).flatten(0, 1)
    cosines = functional.cosine_similarity(rebuilt[:, None], target.detach().flatten(0, 1), dim=-1)
    return -(cosines / TEMPERATURE).log_softmax(1).diagonal().mean()


def write() -> None:
    w, momentum = Weights(), Weights()
    features = torch.randn(2, len(REPORTS), PATCHES, WIDTH).requires_grad_()
    reports = [pair[time] for time in (0, 1) for pair in REPORTS]
    of_states, of_transitions, rebuilding = [], [], []
    for model in (w, momentum):
        prior, forward, current = frames(model, features[0], "forward", features[1])
        backward = frames(model, features[1], "reversed", features[0])[1]
        of_states.append(logits(model, [prior, current], reports))
        of_transitions.append(logits(model, [forward, backward], TEXTS))
        rebuilding.append(
            rebuilding_loss(model, "forward", prior, forward, current)
            + rebuilding_loss(model, "reversed", current, backward, prior)
        )
    losses = {
        "state": alignment_loss(of_states[0], of_states[1], reports),
        "transition": alignment_loss(of_transitions[0], of_transitions[1], TEXTS),
        "reconstruction": rebuilding[0],
    }
    torch.stack([LOSS_WEIGHTS[name] * loss for name, loss in losses.items()]).sum().backward()

    assert features.grad is not None
    inputs, gradients = {**w.tensors, "features": features}, {**w.gradients(), "features": features.grad}
    tensors = {**under("input", inputs), **under("gradient", gradients), **under("loss", losses)}
    facts = {"reports": REPORTS, "transitions": TRANSITIONS, "weights": LOSS_WEIGHTS}
    save("protrans_released", tensors | under("momentum", momentum.tensors), facts)
