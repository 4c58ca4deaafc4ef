"""Write TorchXRayVision's DenseNet-121 as a sight model of Interval. See docs/published-models.md.

pip install torchxrayvision safetensors
python scripts/convert_torchxrayvision.py torchxrayvision
app model add torchxrayvision && app model use torchxrayvision
"""

import argparse
import hashlib
import json
from pathlib import Path

import torch
import torchxrayvision
from safetensors.torch import load_file, save
from torch import Tensor
from torchxrayvision.models import DenseNet

WEIGHTS = "densenet121-res224-all"
STARTER = Path(__file__).resolve().parent.parent / "models" / "sight-starter"
CARD = f"""# TorchXRayVision as a sight model

Its findings and their maps come from TorchXRayVision's `{WEIGHTS}` (Cohen et al., "TorchXRayVision: A library of chest
X-ray datasets and models", MIDL 2022). The outlines, the opacity of the zones and the view come from Interval's sight starter,
whose card gives its data and credit. **For research only; not a medical device.** The publisher's terms apply.

## Limits

- Nothing here has been scored. It learned from the NIH, PadChest, CheXpert, MIMIC-CXR, Open-i and RSNA collections, so films
  from those cannot test it.
- It calls a finding at its makers' operating point, which is a low probability, so expect many false alarms until you have
  calibrated it on your own reports.
- It sees the central square of a film, and its maps have seven cells a side.
"""


def classifier_tensors(network: DenseNet) -> dict[str, Tensor]:
    """The network's tensors, with each batch norm folded into a scale and a shift."""
    tensors = {}
    for name, layer in network.named_modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            scale = layer.weight / (layer.running_var + layer.eps).sqrt()
            tensors |= {f"{name}.scale": scale, f"{name}.shift": layer.bias - layer.running_mean * scale}
        elif isinstance(layer, torch.nn.Conv2d | torch.nn.Linear):
            tensors |= dict(layer.named_parameters(name))
    return {f"classifier.{name}": tensor.detach().contiguous() for name, tensor in tensors.items()}


def classifier_config(network: DenseNet) -> dict[str, object]:
    findings = [name.lower().replace("lung opacity", "opacity").replace(" ", "_") for name in network.pathologies]
    points = zip(findings, network.op_threshs.tolist(), strict=True)
    blocks = [block for name, block in network.features.named_children() if name.startswith("denseblock")]
    narrowed, growth = blocks[0][0].conv1.out_channels, blocks[0][0].conv2.out_channels
    return {
        "sha256": hashlib.sha256(save(classifier_tensors(network))).hexdigest(),
        "findings": findings,
        "calibration": {name: {"scale": 1.0, "bias": 0.0, "threshold": point} for name, point in points},
        "image_size": network.input_resolution,
        "block_config": [len(block) for block in blocks],
        "growth_rate": growth,
        "num_init_features": network.features.conv0.out_channels,
        "bn_size": narrowed // growth,
    }


def write_model(network: DenseNet, out: Path) -> None:
    """A copy of the sight starter, with `network` as its classifier."""
    weights = save(load_file(STARTER / "model.safetensors") | classifier_tensors(network))
    config = json.loads((STARTER / "config.json").read_text(encoding="utf-8"))
    classifier = config["model"]["classifier"] = classifier_config(network)
    config |= {"findings": classifier["findings"], "weights_sha256": hashlib.sha256(weights).hexdigest(), "scores": []}
    out.mkdir(parents=True)
    (out / "model.safetensors").write_bytes(weights)
    (out / "README.md").write_text(CARD, encoding="utf-8")
    (out / "config.json").write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="the folder to make")
    folder = parser.parse_args().out
    if folder.exists():
        parser.error(f"{folder} exists already. Name a new folder.")
    write_model(torchxrayvision.models.DenseNet(weights=WEIGHTS), folder)
