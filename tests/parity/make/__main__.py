"""Write the tensors that the parity tests compare with. See docs/contributing.md.

pip install torch transformers peft pillow torchxrayvision
python tests/parity/make         # the small, committed ones
python tests/parity/make --real  # those of the published weights, which are not committed
"""

import argparse

import backbones
import checkpoints
import classifier
import cxrmate
import hergen
import llama
import optimizer
import protrans
import protrans_released
import torch

parser = argparse.ArgumentParser()
parser.add_argument("--real", action="store_true")
writers = [
    backbones.write_small,
    hergen.write,
    protrans.write,
    protrans_released.write,
    optimizer.write,
    llama.write,
    cxrmate.write,
    checkpoints.write,
    classifier.write,
]
for write in [backbones.write_real] if parser.parse_args().real else writers:
    torch.manual_seed(0)
    write()
