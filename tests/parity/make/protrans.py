"""ProTrans, from section 2 of its paper, over the small BERT. Our three supervised losses follow the paper's."""

import math
from dataclasses import dataclass

import torch
import transformers
from common import WIDTH, Weights, blurred, folder, positives, save, under
from torch import Tensor
from torch.nn import functional
from transformers import AutoTokenizer

PATCHES, FEATURES, ALIGNED = 9, 6, 4
TEMPERATURE, ALPHA, MAP_CENTRE, HOT_PATCHES = 0.07, 0.8, 0.3, 8
LOSS_WEIGHTS = {"state": 1.0, "transition": 0.9, "reconstruction": 0.5, "prototype": 0.8, "presence": 0.7, "map": 0.6}
FINDINGS = ["consolidation", "edema", "effusion", "pneumonia", "pneumothorax"]
PROGRESSIONS = ["improved", "stable", "worsened"]
# Each pair's prior and current report, and its transition: finding, position and progression.
REPORTS = [("no effusion.", "the effusion is new."), ("edema.", "edema is stable."), ("pneumonia.", "no effusion.")]
TRANSITIONS = [("effusion", "left lung", 2), ("edema", "lung", 1), ("pneumonia", "left", 0)]


@dataclass
class Encoded:
    """The progression encoder's outputs, each (pairs, patches, width)."""

    prior: Tensor
    current: Tensor
    forward: Tensor
    backward: Tensor


def progression_encoder(w: Weights, first: Tensor, direction: str, second: Tensor) -> tuple[Tensor, ...]:
    progression_map = w(f"progression.{direction}_map", PATCHES, WIDTH).expand_as(first)
    s = torch.stack([first, progression_map, second], dim=1) + w("progression.positions", 3, PATCHES, WIDTH)
    for layer in range(2):
        s = w.attention(f"progression.blocks.{layer}.temporal", s.transpose(1, 2)).transpose(1, 2)
        s = w.block(f"progression.blocks.{layer}.spatial", s)
    return w.norm("progression.norm", s).unbind(1)


def encode(w: Weights, prior_features: Tensor, current_features: Tensor) -> Encoded:
    first, second = w.linear("input", prior_features), w.linear("input", current_features)
    prior, forward, current = progression_encoder(w, first, "forward", second)
    return Encoded(prior, current, forward, backward=progression_encoder(w, second, "reversed", first)[1])


def project(w: Weights, name: str, tokens: Tensor) -> Tensor:
    return functional.normalize(w.linear(f"{name}_alignment", tokens, ALIGNED), dim=-1)


def words(w: Weights, texts: list[str]) -> list[Tensor]:
    """Each text on its own, so that there is no padding to get wrong."""
    tokenizer = AutoTokenizer.from_pretrained(folder("bert"))
    bert = transformers.BertModel.from_pretrained(folder("bert"))
    return [project(w, "text", bert(**tokenizer(text, return_tensors="pt")).last_hidden_state[0]) for text in texts]


def logits(w: Weights, name: str, tokens: Tensor, texts: list[str]) -> Tensor:
    """The token-wise similarity over the temperature: (images, texts)."""
    tables = [project(w, name, tokens) @ text.T for text in words(w, texts)]
    return torch.stack([(table.amax(2).mean(1) + table.amax(1).mean(1)) / 2 for table in tables], 1) / TEMPERATURE


def alignment_loss(own: Tensor, momentum: Tensor, texts: list[str]) -> Tensor:
    """Equations 1 to 3. Rows and columns hold B samples at one time point or direction, then B at the other."""

    def loss(image_to_text: Tensor, text_to_image: Tensor) -> Tensor:
        return -(image_to_text * own.log_softmax(1) + text_to_image * own.T.log_softmax(1)).sum() / len(texts)

    soft = loss(momentum.detach().softmax(1), momentum.detach().T.softmax(1))
    return ALPHA * loss(positives(texts), positives(texts)) + (1 - ALPHA) * soft


def reconstruction_loss(w: Weights, h: Encoded) -> Tensor:
    """Equation 4."""
    total = torch.zeros(())
    for source, progression, target in [(h.prior, h.forward, h.current), (h.current, h.backward, h.prior)]:
        rebuilt = w.mlp("reconstruction", torch.cat([source, progression], dim=-1), WIDTH).flatten(0, 1)
        cosines = functional.cosine_similarity(rebuilt[:, None], target.flatten(0, 1), dim=-1)
        total = total - (cosines / TEMPERATURE).log_softmax(1).diagonal().mean()
    return total


def balanced_loss(scores: Tensor, truth: Tensor) -> Tensor:
    """The mean over the classes of each one's mean cross-entropy. A truth of -1 is unknown."""
    each = functional.cross_entropy(scores.flatten(0, -2), truth.flatten(), ignore_index=-1, reduction="none")
    return torch.stack([each[truth.flatten() == label].mean() for label in truth.unique() if label >= 0]).mean()


def map_loss(maps: Tensor, progression: Tensor, present: Tensor, regions: Tensor) -> Tensor:
    """`maps` is (pairs, findings, classes, patches). The true class's should lie in the region, and alone be hot."""
    labelled = progression >= 0
    holds = progression[..., None] == torch.arange(len(PROGRESSIONS))
    place = functional.cross_entropy(maps[holds], regions[labelled])
    heat = maps.logsumexp(-1) - math.log(HOT_PATCHES)
    known = (labelled | (present == 0).all(0))[..., None]
    return place + balanced_loss(torch.stack([torch.zeros_like(heat), heat], -1), torch.where(known, holds.long(), -1))


def write() -> None:
    w, momentum, pairs = Weights(), Weights(), len(REPORTS)
    # Features are stored in half precision.
    features = torch.randn(2, pairs, PATCHES, FEATURES).half().float().requires_grad_()
    progression, present = torch.randint(-1, 3, (pairs, len(FINDINGS))), torch.randint(-1, 2, (2, pairs, len(FINDINGS)))
    progression[0, 0], present[:, 0, 0] = -1, 0
    regions = torch.randn(pairs, len(FINDINGS), PATCHES).softmax(-1)

    reports = [pair[time] for time in (0, 1) for pair in REPORTS]
    transitions = [
        f"{finding} at {position} {wordings[change]}"
        for wordings in (PROGRESSIONS, PROGRESSIONS[::-1])
        for finding, position, change in TRANSITIONS
    ]
    h = encode(w, features[0], features[1])
    models = [(w, h), (momentum, encode(momentum, features[0], features[1]))]
    of_states = [logits(m, "state", torch.cat([e.prior, e.current]), reports) for m, e in models]
    of_transitions = [logits(m, "transition", torch.cat([e.forward, e.backward]), transitions) for m, e in models]
    reconstruction_loss(momentum, h)  # Only so that the momentum model has these tensors too.

    prototypes = [f"{finding} {change}" for finding in FINDINGS for change in PROGRESSIONS]
    states = [text for finding in FINDINGS for text in (f"no {finding}", finding)]
    classes, swapped = (
        logits(w, "transition", tokens, prototypes).unflatten(1, (-1, 3))
        for tokens in (h.forward, encode(w, features[1], features[0]).forward)
    )
    presence = logits(w, "state", torch.cat([h.prior, h.current]), states).unflatten(1, (-1, 2))
    whole_texts = functional.normalize(torch.stack([text.mean(0) for text in words(w, prototypes)]), dim=-1)
    similarity = blurred(whole_texts @ project(w, "transition", h.forward).mT)
    maps = ((similarity - MAP_CENTRE) / TEMPERATURE).unflatten(1, (-1, 3))
    losses = {
        "state": alignment_loss(of_states[0], of_states[1], reports),
        "transition": alignment_loss(of_transitions[0], of_transitions[1], transitions),
        "reconstruction": reconstruction_loss(w, h),
        "prototype": balanced_loss(classes, progression),
        "presence": balanced_loss(presence, present),
        "map": map_loss(maps, progression, present, regions),
    }
    torch.stack([LOSS_WEIGHTS[name] * loss for name, loss in losses.items()]).sum().backward()

    assert features.grad is not None
    inputs, gradients = {**w.tensors, "features": features}, {**w.gradients(), "features": features.grad}
    tensors = {**under("input", inputs), **under("gradient", gradients), **under("loss", losses)}
    tensors |= {**under("momentum", momentum.tensors), "regions": regions, "output": (classes + swapped.flip(-1)) / 2}
    labels = {"progression": progression.tolist(), "present": present.tolist()}
    save("protrans", tensors, {"reports": REPORTS, "transitions": TRANSITIONS, "weights": LOSS_WEIGHTS, **labels})
