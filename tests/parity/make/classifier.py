"""A small DenseNet of TorchXRayVision's own class with random weights, through its own preprocessing and our converter."""

import runpy
from pathlib import Path

import numpy
import torch
import torchxrayvision
from common import folder, save
from cxrmate import draw_picture
from safetensors.torch import save_file
from torchxrayvision.models import DenseNet, model_urls

CONVERTER = runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "convert_torchxrayvision.py"))
SIDE = 40
# Widths and heights: shrunk from wide and from tall, left as it is, and enlarged.
SHAPES = [(211, 150), (63, 90), (40, 40), (31, 26)]


def random_network(side: int, **sizes: object) -> DenseNet:
    """As the package sets up its published model, but for the weights."""
    published = model_urls[CONVERTER["WEIGHTS"]]
    network = DenseNet(**sizes, op_threshs=torch.tensor(published["op_threshs"]))
    network.pathologies, network.input_resolution = published["labels"], side
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.weight.normal_(1, 0.2), layer.bias.normal_(0, 0.2)
            layer.running_mean.normal_(0, 0.2), layer.running_var.uniform_(0.5, 1.5)
    # Pixels reach 1024, which trained statistics would take out.
    network.features.conv0.weight /= 1024
    network.classifier.bias.normal_(-3, 1)
    return network.eval()


def prepared(pixels: numpy.ndarray, side: int) -> torch.Tensor:
    image = torchxrayvision.datasets.XRayCenterCrop()(torchxrayvision.utils.normalize(pixels, 255, reshape=True))
    return torch.from_numpy(torchxrayvision.datasets.XRayResizer(side)(image))


@torch.no_grad()
def write() -> None:
    place = folder("torchxrayvision")
    network = random_network(SIDE, growth_rate=3, block_config=(2, 3), num_init_features=4, bn_size=2)
    pictures = [draw_picture(*shape) for shape in SHAPES]
    for index, picture in enumerate(pictures):
        picture.save(place / f"{index}.png")
    squares = torch.stack([prepared(numpy.array(picture), SIDE) for picture in pictures])
    save_file(CONVERTER["classifier_tensors"](network), place / "classifier.safetensors")
    cells = network.features(squares).relu().flatten(2).mT
    expected = {"squares": squares[:, 0], "outputs": network(squares), "cells": network.classifier(cells).mT}
    save("torchxrayvision", expected, {"classifier": CONVERTER["classifier_config"](network)})
