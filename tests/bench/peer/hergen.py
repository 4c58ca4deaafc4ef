"""HERGen, with `transformers`' CvT, GPT-2 and beam search."""

from collections.abc import Callable

import torch
import transformers
from layers import Config, Model, contrastive, equal_texts
from torch import Tensor
from torch.nn import functional

# The layers of ours that each of a GPT-2 block's holds.
GPT2_LAYERS = {
    "ln_1": ["attention.norm"],
    "attn.c_attn": ["attention.query", "attention.key", "attention.value"],
    "attn.c_proj": ["attention.output"],
    "ln_cross_attn": ["cross_attention.norm"],
    "crossattention.q_attn": ["cross_attention.query"],
    "crossattention.c_attn": ["cross_attention.key", "cross_attention.value"],
    "crossattention.c_proj": ["cross_attention.output"],
    "ln_2": ["mlp_norm"],
    "mlp.c_fc": ["mlp.up"],
    "mlp.c_proj": ["mlp.down"],
}


def take_decoder(model: Model) -> transformers.GPT2LMHeadModel:
    """Move the decoder's tensors out of `model`."""
    size, take = model.config["decoder"], model.tensors.pop
    state = {"wte.weight": take("decoder.words.weight"), "wpe.weight": take("decoder.positions.weight")}
    for kind in ("weight", "bias"):
        state[f"ln_f.{kind}"] = take(f"decoder.norm.{kind}")
        for layer in range(size["layers"]):
            for theirs, ours in GPT2_LAYERS.items():
                joined = torch.cat([take(f"decoder.blocks.{layer}.{name}.{kind}") for name in ours])
                state[f"h.{layer}.{theirs}.{kind}"] = joined.t().contiguous()
    config = transformers.GPT2Config(
        vocab_size=len(state["wte.weight"]),
        n_positions=len(state["wpe.weight"]),
        n_embd=size["width"],
        n_layer=size["layers"],
        n_head=size["heads"],
        add_cross_attention=True,
        activation_function="gelu_pytorch_tanh",
        attn_pdrop=0.0,
        embd_pdrop=size["dropout"],
        resid_pdrop=size["dropout"],
        bos_token_id=model.marker("BOS"),
        eos_token_id=model.marker("EOS"),
    )
    with torch.device("meta"):
        decoder = transformers.GPT2LMHeadModel(config)
    decoder.transformer.load_state_dict(state, assign=True)
    decoder.lm_head.weight = decoder.transformer.wte.weight
    return decoder.eval()


def generate(model: Model, decoder: transformers.GPT2LMHeadModel, source: Tensor) -> Tensor:
    return decoder.generate(
        torch.tensor([[model.marker("BOS")]], device=model.device),
        encoder_hidden_states=source,
        num_beams=model.config["decoding"]["beams"],
        max_new_tokens=model.config["max_tokens"],
        pad_token_id=model.marker("PAD"),
        use_cache=True,
    )[0]


def probabilities(decoder: transformers.GPT2LMHeadModel, source: Tensor, ids: Tensor) -> Tensor:
    """Return each generated token's probability, to check against ours. It is not timed."""
    logits = decoder(ids[None, :-1], encoder_hidden_states=source).logits[0]
    return logits.softmax(-1).gather(1, ids[1:, None])[:, 0]


def history_reader(model: Model, days: list[int]) -> Callable[[Tensor], Tensor]:
    """Return a function from features, patient after patient, to (images, tokens, width)."""
    config, per_image = model.config, model.config["projection"]["tokens"]
    entries = [day.bit_length() if config["dates"]["scale"] == "logarithmic" else day for day in days]
    dates = torch.tensor(entries, device=model.device)
    places = torch.arange(len(days) * per_image, device=model.device)
    lag = places[:, None] // per_image - places // per_image
    relation = 2 * lag.clamp(min=0) + (places[:, None] % per_image == places % per_image)
    mask = torch.zeros(lag.shape, device=model.device, dtype=model.dtype).masked_fill(lag < 0, -torch.inf)

    def represent(features: Tensor) -> Tensor:
        x = model.standardise("projection.standardiser", features)
        x = model.drop_features(x, config["projection"])
        if config["projection"]["adapter_width"]:
            x = functional.gelu(model.linear("projection.adapter", x))
        x = model.linear("projection.output", model["projection.mixing"] @ x) + model["projection.places"]
        timelines = x.unflatten(0, (-1, len(days))) + model["history.dates.weight"][dates][:, None]
        bias = (
            mask + functional.embedding(relation, model["history.lag_bias"].T).permute(2, 0, 1)
            if config["lag_bias"]
            else mask
        )
        return model.stack("history", timelines.flatten(1, 2), config["history"], bias).reshape(x.shape)

    return represent


def loss_function(
    model: Model, decoder: transformers.GPT2LMHeadModel, features: Tensor, facts: Config, objective: Config
) -> Callable[[], list[tuple[float, Tensor]]]:
    """Return a function that gives each weighted part of the loss. Texts and labels are made ready beforehand."""
    reports, represent = facts["reports"], history_reader(model, facts["days"])
    begin, separator, end, padding = (model.marker(name) for name in ("BOS", "SEP", "EOS", "PAD"))
    ids = model.pad(
        [[begin, *model.ids(it["findings"]), separator, *model.ids(it["impression"]), end] for it in reports]
    )
    texts = model.tokenise([f"{it['findings']} {it['impression']}" for it in reports])
    matches = equal_texts(texts)
    present = torch.tensor([it["present"] for it in reports], device=model.device).flatten().long()
    change = torch.tensor(
        [-1 if each is None else each for it in reports for each in it["change"]], device=model.device
    )

    def loss() -> list[tuple[float, Tensor]]:
        tokens = represent(features.to(model.device).float())
        logits = decoder(ids[:, :-1], encoder_hidden_states=tokens, use_cache=False).logits
        report = functional.cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten(), ignore_index=padding)
        pooled = tokens.mean(1)
        images = functional.normalize(model.linear("image_alignment", pooled), dim=-1)
        words = functional.normalize(model.linear("text_alignment", model.read(texts)[:, 0]), dim=-1)
        alignment = contrastive(images @ words.T / objective["temperature"], matches, matches)
        classes = model.linear("label_head", pooled).reshape(len(present), -1)
        labels = functional.cross_entropy(classes[:, :2], present)
        labels = labels + functional.cross_entropy(classes[:, 2:], change, ignore_index=-1)
        return [(1.0, report), (objective["alignment"], alignment), (objective["labels"], labels)]

    return loss
