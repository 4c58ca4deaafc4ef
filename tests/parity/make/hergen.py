"""HERGen, from section 3.2 of its paper, over the small GPT-2 and BERT.

It is written twice: as the paper has it, and with our additions (an adapter, logarithmic dates, a bias for each lag,
the finding maps and the label loss).
"""

import math

import torch
import transformers
from backbones import END
from common import HEADS, WIDTH, Weights, blurred, folder, positives, save, under
from torch import Tensor
from torch.nn import functional
from transformers import AutoTokenizer

PATCHES, FEATURES, TOKENS, ALIGNED, DATE_ENTRIES, MAX_STUDIES = 9, 6, 4, 4, 10, 3
FINDINGS, CHANGES = 7, 5
TEMPERATURE = 0.07
DAYS = [[100, 103, 160], [7], [20, 28]]
REPORTS = [
    ("no effusion.", "stable."),
    ("the effusion is new.", "effusion."),
    ("edema at left lung.", "edema is worse."),
    ("no edema.", "no pneumothorax."),
    ("pneumonia improved.", "pneumonia."),
    ("consolidation is stable.", "no effusion."),
]


def finding_maps(w: Weights, features: Tensor) -> tuple[Tensor, Tensor]:
    """The maps, as (studies, findings, patches), and the scores."""
    hidden = functional.gelu(w.linear("projection.findings.hidden", features, 5))
    local = blurred(w.linear("projection.findings.local", hidden, FINDINGS).mT)
    maps = 3 * (local + w("projection.findings.places", FINDINGS, PATCHES))
    diffuse = w.linear("projection.findings.diffuse", hidden.mean(1), FINDINGS)
    return maps, maps.logsumexp(-1) - math.log(PATCHES) + diffuse


def finding_maps_loss(w: Weights, features: Tensor, present: Tensor, regions: Tensor) -> Tensor:
    maps, scores = finding_maps(w, features)
    place = functional.cross_entropy(maps.flatten(0, 1), regions.flatten(0, 1))
    return functional.binary_cross_entropy_with_logits(scores, present.float()) + 0.5 * place


def represent(w: Weights, features: Tensor, days: list[int], additions: bool) -> Tensor:
    """One patient's P_j, as (studies, patches, features), to their D_j."""
    patches = functional.gelu(w.linear("projection.adapter", features, 5)) if additions else features
    compact = functional.conv1d(patches, w("projection.mixing", TOKENS, PATCHES)[..., None])
    v = w.linear("projection.output", compact) + w("projection.places", TOKENS, WIDTH)
    if additions:
        v = v + w.linear("projection.findings.embedding", (finding_maps(w, features)[1] / 4).tanh())[:, None]

    relative = [day - days[0] for day in days]
    entries = [min(day.bit_length() if additions else day, DATE_ENTRIES - 1) for day in relative]
    z = (v + w("history.dates.weight", DATE_ENTRIES, WIDTH)[entries][:, None]).flatten(0, 1)

    study, place = torch.arange(len(z)) // TOKENS, torch.arange(len(z)) % TOKENS
    lag = study[:, None] - study
    bias = torch.zeros(lag.shape)
    if additions:
        table = w("history.lag_bias", HEADS, 2 * MAX_STUDIES).unflatten(1, (MAX_STUDIES, 2))
        bias = table[:, lag.clamp(min=0), (place[:, None] == place).long()]
    for layer in range(2):
        z = w.block(f"history.blocks.{layer}", z, bias.masked_fill(lag < 0, -torch.inf))
    return w.norm("history.norm", z).unflatten(0, (len(days), TOKENS))


def report_loss(d: Tensor, reports: list[tuple[str, str]]) -> Tensor:
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder("gpt2") / "tokenizer.json"))
    tokenizer.add_tokens(["[PAD]", "[BOS]", "[SEP]"], special_tokens=True)
    tokenizer.pad_token = "[PAD]"
    gpt2 = transformers.GPT2LMHeadModel.from_pretrained(folder("gpt2"))
    words = gpt2.get_input_embeddings().weight.detach().clone()
    gpt2.resize_token_embeddings(len(tokenizer), mean_resizing=False).weight.data[len(words) :] = words.mean(0)
    texts = [f"[BOS] {findings}[SEP] {impression}{END}" for findings, impression in reports]
    batch = tokenizer(texts, padding=True, return_tensors="pt")
    labels = batch.input_ids.masked_fill(batch.attention_mask == 0, -100)
    return gpt2(batch.input_ids, attention_mask=batch.attention_mask, encoder_hidden_states=d, labels=labels).loss


def contrastive_loss(w: Weights, d: Tensor, reports: list[tuple[str, str]]) -> Tensor:
    """Equation 4."""
    texts = [" ".join(report) for report in reports]
    batch = AutoTokenizer.from_pretrained(folder("bert"))(texts, padding=True, return_tensors="pt")
    classes = transformers.BertModel.from_pretrained(folder("bert"))(**batch).last_hidden_state[:, 0]
    images, e = w.linear("image_alignment", d.mean(1), ALIGNED), w.linear("text_alignment", classes, ALIGNED)
    similarity = functional.cosine_similarity(images[:, None], e, dim=-1) / TEMPERATURE
    both_ways = similarity.log_softmax(1) + similarity.T.log_softmax(1)
    return -(positives(texts) * both_ways).sum() / (2 * len(texts))


def label_loss(w: Weights, d: Tensor, present: Tensor, change: Tensor) -> Tensor:
    logits = w.linear("label_head", d.mean(1), FINDINGS * (2 + CHANGES)).reshape(-1, 2 + CHANGES)
    of_change = functional.cross_entropy(logits[:, 2:], change.flatten(), ignore_index=-1)
    return functional.cross_entropy(logits[:, :2], present.flatten()) + of_change


def write_variant(name: str, additions: bool) -> None:
    w = Weights()
    reports = [*REPORTS[:-1], REPORTS[0]] if additions else REPORTS
    features = torch.randn(len(reports), PATCHES, FEATURES, requires_grad=True)
    patients = features.split([len(days) for days in DAYS])
    d = torch.cat([represent(w, images, days, additions) for images, days in zip(patients, DAYS, strict=True)])
    present, change = torch.randint(2, (len(d), FINDINGS)), torch.randint(-1, CHANGES, (len(d), FINDINGS))
    losses = {
        "report": report_loss(d, reports),
        "alignment": contrastive_loss(w, d, reports),
        "labels": label_loss(w, d, present, change),
    }
    total, boxes = losses["report"] + 0.7 * losses["alignment"] + 0.4 * additions * losses["labels"], {}
    if additions:
        boxes["regions"] = torch.randn(len(d), FINDINGS, PATCHES).softmax(-1) * present[..., None]
        losses["finding_maps"] = finding_maps_loss(w, features, present, boxes["regions"])
        total = total + 0.4 * losses["finding_maps"]
    total.backward()
    assert features.grad is not None
    inputs, gradients = {**w.tensors, "features": features}, {**w.gradients(), "features": features.grad}
    tensors = {**under("input", inputs), **under("gradient", gradients), **under("loss", losses), **boxes, "output": d}
    save(name, tensors, {"days": DAYS, "reports": reports, "present": present.tolist(), "change": change.tolist()})


def write() -> None:
    write_variant("hergen", additions=False)
    write_variant("hergen_with_additions", additions=True)
