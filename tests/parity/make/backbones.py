"""Each backbone's `transformers` class, saved in one of the forms that publishers use."""

import argparse
import collections
import re
import string
import tempfile
from pathlib import Path

import tokenizers
import torch
import transformers
from common import HEADS, WIDTH, folder, random_like, save, under
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

MEAN, DEVIATION = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
SIZE = {"hidden_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": HEADS}
TEXTS = ["No pleural effusion.", "The left-sided Effusion is new, and larger; edema (2.5 cm) is stable. Ödem 胸"]
WORDS = "no effusion edema consolidation pneumo ##nia ##thorax improved stable worse ##ned at left lung the is new"
END = "<|endoftext|>"


def randomised(model: PreTrainedModel) -> PreTrainedModel:
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point():
            tensor.copy_(random_like(name, tuple(tensor.shape)))
    return model.eval()


def published(model: PreTrainedModel) -> dict[str, Tensor]:
    """The tensors under the names that they have in a file, which are not always those of the modules."""
    with tempfile.TemporaryDirectory() as scratch:
        model.save_pretrained(scratch)
        return {name: tensor.clone() for name, tensor in load_file(Path(scratch) / "model.safetensors").items()}


def traced(model: PreTrainedModel, output: Tensor, matrices: bool = True) -> dict[str, Tensor]:
    """The output, and the gradients of its product with a random `upstream`. They overwrite the model's weights."""
    upstream = torch.randn(output.shape)
    (output * upstream).sum().backward()
    for tensor in [*model.parameters(), *model.buffers()]:
        if tensor.is_floating_point():
            tensor.data = torch.full_like(tensor, torch.nan) if tensor.grad is None else tensor.grad
    gradients = {
        name: gradient.float()
        for name, gradient in published(model).items()
        if gradient.is_floating_point() and not gradient.isnan().any() and (matrices or gradient.dim() == 1)
    }
    return {"output": output.float(), "upstream": upstream, **under("gradient", gradients)}


def see(model: PreTrainedModel, size: int, layers: list[int], matrices: bool = True) -> dict[str, Tensor]:
    """Run a vision backbone on grey pictures, keeping the patches of the given layers."""
    pixels = torch.randint(256, (2 if matrices else 1, size, size), dtype=torch.uint8)
    colours = ((pixels[:, None] / 255 - MEAN[:, None, None]) / DEVIATION[:, None, None]).to(model.dtype)
    body = model.base_model
    if isinstance(body, transformers.CvtModel):
        output = body(colours).last_hidden_state.flatten(2).mT
    else:
        states = body(colours, output_hidden_states=True)
        early = [body.layernorm(states.hidden_states[layer]) for layer in layers[:-1]]
        output = torch.cat([*early, states.last_hidden_state], dim=-1)[:, 1:]
    return {"pixels": pixels, **traced(model, output, matrices)}


def with_timm_names(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Rename a ViT's tensors as `timm` has them, with query, key and value joined."""
    renames = {
        "embeddings.patch_embeddings.projection": "patch_embed.proj",
        "embeddings.position_embeddings": "pos_embed",
        "embeddings.cls_token": "cls_token",
        "encoder.layer": "blocks",
        "layernorm_before": "norm1",
        "layernorm_after": "norm2",
        "layernorm": "norm",
        "attention.attention.query": "attn.qkv",
        "attention.output.dense": "attn.proj",
        "intermediate.dense": "mlp.fc1",
        "output.dense": "mlp.fc2",
    }
    renamed = {}
    for name, tensor in tensors.items():
        if ".query." in name:
            tensor = torch.cat([tensors[name.replace("query", role)] for role in ("query", "key", "value")])
        if ".key." not in name and ".value." not in name:
            renamed[re.sub("|".join(renames), lambda found: renames[found[0]], name)] = tensor
    return renamed


def write_vision() -> None:
    # Its positions are for a larger picture than it is given, as are the real one's.
    dinov2 = randomised(transformers.Dinov2Model(transformers.Dinov2Config(**SIZE, patch_size=2, image_size=14)))
    save_file(published(dinov2), folder("dinov2") / "model.safetensors")
    save("dinov2", see(dinov2, 6, [1, 2]))

    shape = {**SIZE, "intermediate_size": 4 * WIDTH, "patch_size": 2, "image_size": 6}
    vit = randomised(transformers.ViTForImageClassification(transformers.ViTConfig(**shape)))
    vit.save_pretrained(folder("vit"))
    save("vit", see(vit, 6, [2]))

    # A Lightning checkpoint that holds a second model too, as MedST's does.
    config = transformers.ViTConfig(**shape, layer_norm_eps=1e-6)
    vit = randomised(transformers.ViTModel(config, add_pooling_layer=False))
    state = {**under("img_encoder_q.model", with_timm_names(published(vit))), "text.norm.weight": torch.ones(3)}
    checkpoint = {"epoch": 3, "state_dict": state, "hyper_parameters": argparse.Namespace(rate=0.1)}
    torch.save(checkpoint, folder("timm_vit") / "last.ckpt")
    save("timm_vit", with_timm_names(see(vit, 6, [2])))

    # The last stage has an odd side, which the strided convolutions must round up.
    stages = transformers.CvtConfig(embed_dim=[4, 6, WIDTH], num_heads=[1, 3, HEADS], depth=[1, 2, 3])
    cvt = randomised(transformers.CvtForImageClassification(stages))
    torch.save(cvt.state_dict(), folder("cvt") / "pytorch_model.bin")
    save("cvt", see(cvt, 48, [3]))


def read(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, longest: int, matrices: bool = True
) -> dict[str, Tensor]:
    """Run BERT on texts of unequal length, one of them cut. The padding's outputs count for nothing."""
    batch = tokenizer(TEXTS, padding=True, truncation=True, max_length=longest, return_tensors="pt")
    real = batch.attention_mask[..., None].float()
    return {"real": real, **traced(model, model.base_model(**batch).last_hidden_state * real, matrices)}


def write_bert() -> None:
    place = folder("bert")
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", ",", *WORDS.split(), *letters]
    (place / "vocab.txt").write_text("\n".join(words) + "\n")
    config = transformers.BertConfig(**SIZE, intermediate_size=2 * WIDTH, vocab_size=len(words))
    config.max_position_embeddings = 48
    config.save_pretrained(place)
    bert = randomised(transformers.BertModel(config))
    # The format from before PyTorch 1.6, with matrices transposed in memory as they are after TensorFlow.
    state = {name: tensor.t().contiguous().t() for name, tensor in published(bert).items()}
    torch.save(collections.OrderedDict(state), place / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    save("bert", read(bert, AutoTokenizer.from_pretrained(place), 32), {"texts": TEXTS})


def search(model: PreTrainedModel, source: Tensor, beams: int, end: int) -> dict[str, object]:
    begin = torch.ones((len(source), 1), dtype=torch.long)
    settings = {"num_beams": beams, "max_new_tokens": 12, "eos_token_id": end, "pad_token_id": end, "do_sample": False}
    rows = model.generate(begin, attention_mask=begin, encoder_hidden_states=source, **settings)[:, 1:].tolist()
    return {"beams": beams, "end": end, "texts": [row[: row.index(end)] if end in row else row for row in rows]}


def write_gpt2() -> None:
    place = folder("gpt2")
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=48, special_tokens=[END], show_progress=False)
    tokenizer.train_from_iterator([f"{string.ascii_lowercase}. {WORDS.replace('#', '')}"], trainer)
    tokenizer.save(str(place / "tokenizer.json"), pretty=False)
    shape = {"n_embd": WIDTH, "n_layer": 2, "n_head": HEADS, "n_positions": 48, "vocab_size": 48}
    config = transformers.GPT2Config(**shape, add_cross_attention=True, bos_token_id=0, eos_token_id=0)
    gpt2 = randomised(transformers.GPT2LMHeadModel(config))
    config.save_pretrained(place)
    save_file(published(gpt2), place / "model.safetensors")

    # Random weights seldom choose any one token, so those that they do choose take turns at ending a text.
    source = torch.randn(6, 3, WIDTH) * 3
    chosen = collections.Counter(re.findall(r"\d+", str(search(gpt2, source, 3, 0)["texts"])))
    searches = [search(gpt2, source, beams, int(end)) for end, _ in chosen.most_common(6) for beams in (1, 3, 4)]
    ids = torch.randint(48, (6, 5))
    output = gpt2(ids, encoder_hidden_states=source).logits.log_softmax(-1)
    save("gpt2", {"source": source, "ids": ids, **traced(gpt2, output)}, {"searches": searches})


def write_small() -> None:
    write_vision()
    write_bert()
    write_gpt2()


def write_real() -> None:
    """The gradients of the biases and norms stand for all; each depends on every layer above it.

    They are computed in double precision, so that a difference is our rounding and not PyTorch's.
    """
    dinov2 = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small").double()
    save("real/dinov2", see(dinov2, 224, [6, 12], matrices=False))
    vit = transformers.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224").double()
    save("real/vit", see(vit, 224, [12], matrices=False))

    name = "google-bert/bert-base-cased"
    bert = transformers.BertForPreTraining.from_pretrained(name).double()
    tensors = read(bert, AutoTokenizer.from_pretrained(name), 32, matrices=False)
    as_in_file = {"LayerNorm.weight": "LayerNorm.gamma", "LayerNorm.bias": "LayerNorm.beta"}
    tensors = {re.sub("|".join(as_in_file), lambda found: as_in_file[found[0]], k): v for k, v in tensors.items()}
    save("real/bert", tensors, {"texts": TEXTS})

    name = "distilbert/distilgpt2"
    gpt2 = transformers.GPT2LMHeadModel.from_pretrained(name).double()
    ids = AutoTokenizer.from_pretrained(name)(f" {TEXTS[1]}", return_tensors="pt").input_ids
    output = gpt2(ids).logits.log_softmax(-1)
    save("real/gpt2", {"ids": ids, **traced(gpt2, output, matrices=False)}, {"texts": TEXTS})
