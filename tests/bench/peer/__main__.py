"""The peers' side of the benchmark. It takes the arguments of `app bench`, and answers as it does."""

import argparse
import json
import sys
import time
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import encoders
import hergen
import protrans
import torch
import transformers
from layers import Config, Model
from safetensors import safe_open
from torch import Tensor

# The outputs by which to tell that both sides do the same work, and a function that does it again.
Bench = tuple[list[float], Callable[[], object]]
RECIPES = Path(__file__).parents[3] / "models"

parser = argparse.ArgumentParser()
parser.add_argument("folder", type=Path)
parser.add_argument("work", nargs="?")
parser.add_argument("--device")
parser.add_argument("--precision")
parser.add_argument("--engine")
arguments = parser.parse_args()
folder, device = arguments.folder, arguments.device
is_reduced = device != "cpu" and arguments.precision != "full"
# On a GPU, models in use are held in bfloat16, which is quicker than autocast. Training takes TF32 products.
inference_type = torch.bfloat16 if is_reduced else torch.float32
torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = is_reduced
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def set_up() -> None:
    torch.manual_seed(0)
    transformers.CvtModel(transformers.CvtConfig(depth=[1, 4, 16])).save_pretrained(folder / "cvt")
    transformers.ViTModel(transformers.ViTConfig(), add_pooling_layer=False).save_pretrained(folder / "vit")
    small = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, num_hidden_layers=10, image_size=224)
    transformers.Dinov2Model(small).save_pretrained(folder / "dinov2")


def stored(name: str) -> Tensor:
    with safe_open(folder / "inputs.safetensors", "pt") as inputs:
        return inputs.get_tensor(name)


def facts() -> Config:
    return json.loads((folder / "inputs.json").read_text())


def decode() -> Bench:
    model = Model(folder / "hergen-paper", device, inference_type, unused=("text_encoder", "encoder", "history"))
    decoder, source = hergen.take_decoder(model), stored("source").to(device, inference_type)

    def run() -> Tensor:
        return hergen.generate(model, decoder, source).cpu()

    ids = run().to(device)
    return ids[1:].tolist() + hergen.probabilities(decoder, source, ids).tolist(), run


def draft() -> Bench:
    model = Model(folder / "hergen-paper", device, inference_type, unused=("text_encoder", "encoder"))
    backbone = transformers.CvtModel.from_pretrained(folder / "cvt").to(device, inference_type)
    decoder, represent = hergen.take_decoder(model), hergen.history_reader(model, facts()["days"])
    study, priors = stored("study"), stored("priors").half()

    def run() -> tuple[Tensor, Tensor]:
        current = model.encode(backbone, study).flatten(2).mT
        source = represent(torch.cat([priors.to(device, inference_type), current]))[-1:]
        return source, hergen.generate(model, decoder, source)

    source, ids = run()
    return [*ids[1:].tolist(), hergen.probabilities(decoder, source, ids).min().item()], run


def compare() -> Bench:
    model, pair = Model(folder / "protrans-paper", device, inference_type), stored("pair")
    backbone = transformers.ViTModel.from_pretrained(folder / "vit", add_pooling_layer=False).to(device, inference_type)
    prototypes = [protrans.read(model, ids) for ids in protrans.prototype_ids(model, facts()["findings"])]

    def run() -> tuple[Tensor, Tensor]:
        return protrans.compare(model, model.encode(backbone, pair)[:, 1:], prototypes)

    return run()[0].flatten().tolist(), run


def encoder_of(model: str) -> tuple[list[int], Callable[[Tensor], Tensor]]:
    """Return the blocks whose outputs are the model's features, and a function from squares to normalised pixels."""
    config = json.loads((folder / model / "config.json").read_text())["model"]["encoder"]
    mean, deviation = (torch.tensor(config[key])[:, None, None] for key in ("mean", "deviation"))
    return config["feature_layers"], lambda squares: (squares[:, None] - mean) / deviation


def encode(backbone: str, model: str) -> Bench:
    eight_bit = device == "cpu" and arguments.precision != "full"
    (layers, normalise), square = encoder_of(model), stored("pair")[:1]
    if arguments.engine == "ONNX Runtime":
        # Imported here, so that the other work needs no ONNX Runtime.
        import onnx_encoder

        encoder = onnx_encoder.load(folder / backbone, layers, eight_bit)
    else:
        network = encoders.load(folder / backbone, device, inference_type, eight_bit)
        encoder = partial(encoders.features, network, layers)

    def run() -> Tensor:
        return encoder(normalise(square))[0, 1:].half().cpu()

    return run()[0].tolist(), run


def tune_encoder() -> Bench:
    (layers, normalise), squares, probe = encoder_of("protrans-starter"), stored("squares"), stored("probe").to(device)
    network = encoders.load(folder / "dinov2", device, torch.float32, eight_bit=False).requires_grad_(False)
    learning = torch.nn.ModuleList([*network.encoder.layer[-2:], network.layernorm])
    # Our layer scales are folded into the weights.
    variables = [tensor.requires_grad_() for name, tensor in learning.named_parameters() if "layer_scale" not in name]
    optimizer = torch.optim.AdamW(variables, 1e-4, weight_decay=0.05, fused=True)

    def run() -> list[float]:
        loss = (encoders.features(network, layers, normalise(squares))[:, 1:] @ probe).square().mean()
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(variables, 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        return [loss.item(), norm.item()]

    return run(), run


def train(method: str, stage: str) -> Bench:
    recipe = tomllib.loads((RECIPES / f"{method}-starter.toml").read_text())
    objective = next(each["objective"] for each in recipe["stages"] if each["name"] == stage)
    model, decoder, averages = Model(folder / f"{method}-starter", device, torch.float32), torch.nn.Module(), []
    if method == "hergen":
        decoder = hergen.take_decoder(model)
        loss = hergen.loss_function(model, decoder, stored("timelines").half(), facts(), objective)
    else:
        momentum = Model(folder / f"{method}-starter", device, torch.float32)
        averages = [tensor.clone() for tensor in momentum.tensors.values()]
        momentum.tensors = dict(zip(momentum.tensors, averages, strict=True))
        loss = protrans.loss_function(model, momentum, stored("pairs").half(), facts(), objective["losses"])
    variables = [tensor.requires_grad_() for tensor in [*model.tensors.values(), *decoder.parameters()]]
    optimizer = torch.optim.AdamW(variables, 1e-4, weight_decay=recipe["optimizer"]["weight_decay"], fused=True)
    losses = [value.item() for _, value in loss()]
    model.training = decoder.train().training

    def run() -> float:
        total = sum(weight * value for weight, value in loss())
        total.backward()
        torch.nn.utils.clip_grad_norm_(variables, recipe["optimizer"]["clip_norm"], foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        if averages:
            with torch.no_grad():
                torch._foreach_lerp_(averages, variables, 1 - objective["momentum"])
        return total.item()

    return losses, run


WORK = {
    "decode": decode,
    "draft": draft,
    "compare": compare,
    "train_hergen": lambda: train("hergen", "history"),
    "train_protrans": lambda: train("protrans", "pretraining"),
    "encode_small": lambda: encode("dinov2", "protrans-starter"),
    "encode_base": lambda: encode("vit", "protrans-paper"),
    "tune_encoder": tune_encoder,
}

if arguments.work is None:
    set_up()
    sys.exit()
with torch.inference_mode(not arguments.work.startswith(("train", "tune"))):
    outputs, run = WORK[arguments.work]()
    print(json.dumps(outputs), flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        run()
        if device != "cpu":
            torch.accelerator.synchronize()
        print(time.perf_counter() - start, flush=True)
