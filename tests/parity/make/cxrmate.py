"""A small CXRMate with random weights, from the classes that the real one is made of and under its tensors' names."""

import json

import numpy
import peft
import tokenizers
import torch
import transformers
from backbones import DEVIATION, MEAN, published, randomised
from common import folder, random_like, save, under
from PIL import Image
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

SIDE, WIDTH, POSITIONS = 48, 16, 64
# An installed CXRMate reads this size, whatever its config.json says.
INSTALLED_SIDE = 384
MARKERS = [
    "[UNK]",
    "[BOS]",
    "[EOS]",
    "[SEP]",
    "[PAD]",
    "[MASK]",
    "[NF]",
    "[NI]",
    "[PMT]",
    "[PMT-SEP]",
    "[NPF]",
    "[NPI]",
]
BEGIN, END, SEPARATOR, PADDING, PROMPT_SEPARATOR = 1, 2, 3, 4, 9
WORDS = "No effusion. The left effusion is stable. Mild edema is unchanged. Heart size is normal."
PRIORS = [
    ["", ""],
    ["The left effusion is stable.", "Mild edema."],
    ["", "Heart size is normal."],
    ["No effusion.", ""],
    # The first is cut within its impression, and the second before it.
    [WORDS, WORDS],
    [" ".join([WORDS] * 3), "No edema."],
]
# Widths and heights. The first three are only cropped, so both sides see the very same pixels.
SHAPES = [(48, 53), (55, 48), (48, 48), (131, 97), (75, 118), (30, 41)]
STUDIES = [[0], [0, 1, 2]]


class Decoder(transformers.BertLMHeadModel):
    """Works out the token types, and reads each text whole at every step, where we keep keys and values."""

    def forward(self, input_ids: Tensor, encoder_hidden_states: Tensor, **_: object) -> object:
        types = torch.zeros_like(input_ids)
        for marker, later_type in [(PROMPT_SEPARATOR, 1), (BEGIN, 0), (SEPARATOR, 1)]:
            is_marker = (input_ids == marker).int()
            types[is_marker.cumsum(1) - is_marker > 0] = later_type
        return super().forward(input_ids, token_type_ids=types, encoder_hidden_states=encoder_hidden_states)


def learn_tokenizer() -> tokenizers.Tokenizer:
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    tokenizer.train_from_iterator([WORDS], tokenizers.trainers.BpeTrainer(special_tokens=MARKERS, show_progress=False))
    return tokenizer


def draw_picture(width: int, height: int) -> Image.Image:
    coarse = Image.fromarray(torch.randint(256, (6, 6), dtype=torch.uint8).numpy())
    return coarse.resize((width, height), Image.Resampling.BICUBIC)


def centre_square(picture: Image.Image, side: int = SIDE) -> Tensor:
    """`torchvision`'s Resize and CenterCrop of a Pillow image."""
    size = [int(side * length / min(picture.size)) for length in picture.size]
    left, top = (round((length - side) / 2) for length in size)
    square = picture.resize(size, Image.Resampling.BILINEAR).crop((left, top, left + side, top + side))
    return torch.tensor(numpy.array(square))


def prompt(tokenizer: tokenizers.Tokenizer, findings: str, impression: str) -> list[int]:
    ids = tokenizer.encode(f"[PMT]{findings or '[NPF]'}[PMT-SEP]{impression or '[NPI]'}").ids
    return [*ids[: POSITIONS // 2 - 1], BEGIN]


def search(decoder: peft.PeftModel, source: Tensor, ids: list[int]) -> dict[str, object]:
    limits = {"max_new_tokens": POSITIONS // 2, "eos_token_id": END, "pad_token_id": PADDING}
    whole = decoder.generate(torch.tensor([ids]), encoder_hidden_states=source, num_beams=4, use_cache=False, **limits)
    chances = decoder(input_ids=whole[:, :-1], encoder_hidden_states=source).logits.softmax(-1)
    chances = chances.gather(2, whole[:, 1:, None]).flatten()[len(ids) - 1 :].tolist()
    tokens = whole[0, len(ids) :].tolist()
    tokens = tokens[: tokens.index(END)] if END in tokens else tokens
    return {"tokens": tokens, "probabilities": [round(chance, 6) for chance in chances[: len(tokens)]]}


def build_decoder(tokenizer: tokenizers.Tokenizer) -> peft.PeftModel:
    size = {"hidden_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 2 * WIDTH}
    lengths = {"vocab_size": tokenizer.get_vocab_size(), "max_position_embeddings": POSITIONS}
    config = transformers.BertConfig(**size, **lengths, is_decoder=True, add_cross_attention=True)
    adapter = peft.LoraConfig(r=8, lora_alpha=32, target_modules=r".*\.attention\.self\.(query|key)")
    decoder = randomised(peft.get_peft_model(Decoder(config), adapter))
    # Left as drawn, the decoder repeats one token whatever it reads. These make it listen, and write whole words.
    for name, tensor in decoder.state_dict().items():
        tensor *= 0.2 if name.endswith("bias") or "lora_B" in name else 1
        tensor *= 0.5 if name.endswith("output.dense.weight") else 1
    for token in [*tokenizer.encode(WORDS).ids, SEPARATOR, END]:
        decoder.cls.predictions.bias[token] = 3
    return decoder


@torch.no_grad()
def write() -> None:
    place, tokenizer = folder("cxrmate"), learn_tokenizer()
    stages = {"embed_dim": [4, 6, 8], "num_heads": [1, 3, 2], "depth": [1, 2, 3], "image_size": SIDE}
    cvt = randomised(transformers.CvtModel(transformers.CvtConfig(**stages)))
    shapes = {"layer_norm.weight": (8,), "layer_norm.bias": (8,), "projection.weight": (WIDTH, 8)}
    head = {name: random_like(name, shape) for name, shape in shapes.items()}
    decoder = build_decoder(tokenizer)

    untied = {name: it for name, it in decoder.state_dict().items() if ".predictions.decoder." not in name}
    parts = under("encoder.cvt", published(cvt)) | under("encoder.projection_head", head) | under("decoder", untied)
    save_file(parts, place / "model.safetensors")
    tokenizer.save(str(place / "tokenizer.json"), pretty=False)
    configs = {"encoder": cvt.config.to_diff_dict(), "decoder": decoder.config.to_diff_dict()}
    (place / "config.json").write_text(json.dumps({"model_type": "vision-encoder-decoder", **configs}) + "\n")

    pictures = [draw_picture(*shape) for shape in SHAPES]
    for index, picture in enumerate(pictures):
        picture.save(place / f"{index}.png")
    squares = torch.stack([centre_square(picture) for picture in pictures])

    def draft(views: Tensor, prior: list[str]) -> dict[str, object]:
        colours = (views[:, None] / 255 - MEAN[:, None, None]) / DEVIATION[:, None, None]
        patches = cvt(colours).last_hidden_state.flatten(2).mT
        norm = head["layer_norm.weight"], head["layer_norm.bias"], cvt.config.layer_norm_eps
        source = functional.layer_norm(patches, [8], *norm) @ head["projection.weight"].T
        found = search(decoder, source.flatten(0, 1)[None], prompt(tokenizer, *prior))
        tokens = found["tokens"]
        cut = tokens.index(SEPARATOR) if SEPARATOR in tokens else len(tokens)
        sections = [tokenizer.decode(part).strip() for part in (tokens[:cut], tokens[cut:])]
        return {"prior": prior, "sections": sections, **found}

    drafts = [{"views": study, **draft(squares[study], prior)} for study in STUDIES for prior in PRIORS]
    as_installed = draft(centre_square(pictures[0], INSTALLED_SIDE)[None], PRIORS[1])
    save("cxrmate", {"squares": squares}, {"drafts": drafts, "as_installed": as_installed})
