"""ProTrans, over `transformers`' ViT."""

import math
from collections.abc import Callable

import torch
from layers import Config, Model, blurred, contrastive, equal_texts
from torch import Tensor
from torch.nn import functional

PROGRESSIONS = ["improved", "stable", "worsened"]
HOT_PATCHES = 8
# Unit vectors of (texts, longest, width), and which of them are real.
Words = tuple[Tensor, Tensor]


def embed(model: Model, features: Tensor) -> Tensor:
    features = model.standardise("standardiser", features)
    return model.linear("input", model.drop_features(features, model.config))


def both_ways(model: Model, prior: Tensor, current: Tensor, second_map: str) -> Tensor:
    """Return the frames of (prior, current), then those of (current, prior): (2 * pairs, 3, patches, width)."""
    size = model.config["progression"]
    orders = [(prior, "forward_map", current), (current, second_map, prior)]
    x = torch.cat([torch.stack([a, model[f"progression.{name}"].expand_as(a), b], 1) for a, name, b in orders])
    x = x + model["progression.positions"]
    for layer in range(size["layers"]):
        name = f"progression.blocks.{layer}"
        x = model.attention(f"{name}.temporal", x.transpose(1, 2).flatten(0, 1), size).unflatten(0, (len(x), -1))
        x = model.block(f"{name}.spatial", x.transpose(1, 2).flatten(0, 1), size).unflatten(0, (len(x), -1))
    return model.norm("progression.norm", x)


def align(model: Model, name: str, tokens: Tensor) -> Tensor:
    return functional.normalize(model.linear(f"{name}_alignment", tokens), dim=-1)


def read(model: Model, ids: Tensor) -> Words:
    return align(model, "text", model.read(ids)), ids != model.marker("PAD")


def logits(model: Model, patches: Tensor, words: Words) -> Tensor:
    """Return the token-wise similarity over the temperature: (images, texts)."""
    tokens, real = words
    table = (patches @ tokens.flatten(0, 1).T).unflatten(2, real.shape)  # (images, patches, texts, words)
    by_patch = table.masked_fill(~real, -torch.inf).max(3).values.mean(1)
    by_word = (table.max(1).values * real).sum(2) / real.sum(1)
    return (by_patch + by_word) / (2 * model.config["temperature"])


def maps(model: Model, transitions: Tensor, prototypes: Words) -> Tensor:
    """Return (pairs, findings, classes, patches)."""
    texts = functional.normalize((prototypes[0] * prototypes[1][..., None]).sum(1), dim=-1)
    similarity = blurred(texts @ transitions.mT) if model.config.get("blur_maps") else texts @ transitions.mT
    return ((similarity - model.config["map_centre"]) / model.config["temperature"]).unflatten(1, (-1, 3))


def prototype_ids(model: Model, findings: list[str]) -> tuple[Tensor, Tensor]:
    transitions = [f"{finding} {change}" for finding in findings for change in PROGRESSIONS]
    return model.tokenise(transitions), model.tokenise([text for it in findings for text in (f"no {it}", it)])


def compare(model: Model, features: Tensor, prototypes: list[Words]) -> tuple[Tensor, Tensor]:
    """Return each finding's three probabilities and its presence in the current image, and the maps."""
    frames = both_ways(model, *embed(model, features).chunk(2), "forward_map")
    transitions = align(model, "transition", frames[:, 1])
    classes, heat = (
        logits(model, transitions, prototypes[0]).unflatten(1, (-1, 3)),
        maps(model, transitions, prototypes[0]),
    )
    states = logits(model, align(model, "state", frames[:, ::2].flatten(0, 1)), prototypes[1]).unflatten(1, (-1, 2))
    presence = (states[1] + states[2]).diff() / 2
    verdicts = torch.cat([((classes[0] + classes[1].flip(-1)) / 2).softmax(-1), presence.sigmoid()], 1)
    return verdicts.cpu(), ((heat[0] + heat[1].flip(1)) / 2).sigmoid().cpu()


def balanced(truth: Tensor, classes: int) -> Tensor:
    """Return weights of (.., classes), summing to one, under which each class counts the same. -1 is unknown."""
    one_hot = functional.one_hot(truth + 1, classes + 1)[..., 1:].float()
    weights = one_hot / one_hot.flatten(0, -2).sum(0).clamp(min=1)
    return weights / weights.sum()


def loss_function(
    model: Model, momentum: Model, features: Tensor, facts: Config, weights: Config
) -> Callable[[], list[tuple[float, Tensor]]]:
    """Return a function that gives each weighted part of the loss. Texts and labels are made ready beforehand."""
    pairs, count = facts["pairs"], len(facts["pairs"])
    reports = model.tokenise([pair["reports"][time] for time in (0, 1) for pair in pairs])
    changes = [pair["transition"] for pair in pairs]
    texts = model.tokenise(
        [f"{it} {words[change]}" for words in (PROGRESSIONS, PROGRESSIONS[::-1]) for it, change in changes]
    )
    of_classes, of_states = prototype_ids(model, facts["findings"])

    def table(key: str) -> Tensor:
        rows = [[-1 if label[key] is None else label[key] for label in pair["labels"]] for pair in pairs]
        return torch.tensor(rows, device=model.device)

    holds = functional.one_hot(table("progression") + 1, 4)[..., 1:]
    regions = holds[..., None] * table("region")[:, :, None] / holds.sum()
    by_class, by_heat = balanced(table("progression"), 3), balanced(holds, 2)
    by_presence = balanced(table("present").long().permute(2, 0, 1).flatten(0, 1), 2)
    matches = [equal_texts(reports), equal_texts(texts)]

    def encode(model: Model, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        frames = both_ways(model, *embed(model, images).chunk(2), "reversed_map")
        states = align(model, "state", torch.cat([frames[:count, 0], frames[:count, 2]]))
        return frames, states, align(model, "transition", frames[:, 1])

    def alignment(own: Tensor, averaged: Tensor, ids: Tensor, hard: Tensor) -> Tensor:
        with torch.no_grad():
            soft = logits(momentum, averaged, read(momentum, ids))
            targets = [torch.lerp(each.softmax(1), hard, weights["hard_share"]) for each in (soft, soft.T)]
        return 2 * contrastive(logits(model, own, read(model, ids)), *targets)

    def reconstruction(source: Tensor, progression: Tensor, target: Tensor) -> Tensor:
        rebuilt = functional.normalize(model.mlp("reconstruction", torch.cat([source, progression], 1)), dim=-1)
        scores = rebuilt / model.config["temperature"] @ functional.normalize(target, dim=-1).T
        return functional.cross_entropy(scores, torch.arange(len(scores), device=model.device))

    def loss() -> list[tuple[float, Tensor]]:
        images = features.to(model.device).float()
        frames, states, transitions = encode(model, images)
        with torch.no_grad():
            _, averaged_states, averaged_transitions = encode(momentum, images)
        ahead, back = (
            half.transpose(0, 1).flatten(1, 2) for half in frames[:, :, : weights["reconstruction_patches"]].chunk(2)
        )
        prototypes = read(model, of_classes)
        heat = maps(model, transitions[:count], prototypes)
        hot = heat.logsumexp(-1) - math.log(HOT_PATCHES)

        def weighted(scores: Tensor, targets: Tensor) -> Tensor:
            return -(scores.reshape(targets.shape).log_softmax(-1) * targets).sum()

        parts = {
            "state": alignment(states, averaged_states, reports, matches[0]),
            "transition": alignment(transitions, averaged_transitions, texts, matches[1]),
            "reconstruction": reconstruction(*ahead) + reconstruction(ahead[2], back[1], ahead[0]),
            "prototype": weighted(logits(model, transitions[:count], prototypes), by_class),
            "presence": weighted(logits(model, states, read(model, of_states)), by_presence),
            "map": weighted(heat, regions) + weighted(torch.stack([torch.zeros_like(hot), hot], -1), by_heat),
        }
        return [(weights[name], value) for name, value in parts.items()]

    return loss
