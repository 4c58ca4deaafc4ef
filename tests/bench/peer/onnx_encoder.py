"""A ViT or DINOv2 under ONNX Runtime, in f32 or with its own 8-bit quantisation."""

import json
import os
from collections.abc import Callable
from pathlib import Path

import onnx
import onnxruntime
import torch
from onnx import helper
from onnxruntime.quantization import quantize_dynamic
from safetensors.torch import load_file
from torch import Tensor

# From normalised pixels of (1, 3, side, side) to (1, tokens, width for each of the layers that are read).
Encoder = Callable[[Tensor], Tensor]
OPSETS = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]


def load(folder: Path, layers: list[int], eight_bit: bool) -> Encoder:
    path = folder / "model.onnx"
    onnx.save(graph(folder, layers), path)
    if eight_bit:
        types = {"DefaultTensorType": onnx.TensorProto.FLOAT}
        quantize_dynamic(path, path, ["MatMul"], per_channel=True, extra_options=types)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda pixels: torch.from_numpy(session.run(None, {"pixels": pixels.numpy()})[0])


def graph(folder: Path, layers: list[int]) -> onnx.ModelProto:
    """Build the network from ONNX Runtime's fused operators, which its optimiser does not always find in an export."""
    config, tensors = json.loads((folder / "config.json").read_text()), load_file(folder / "model.safetensors")
    side, patch, width = config["image_size"], config["patch_size"], config["hidden_size"]
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def node(operator: str, *inputs: str | Tensor, **attributes: object) -> str:
        names = []
        for value in inputs:
            if isinstance(value, Tensor):
                constants.append(onnx.numpy_helper.from_array(value.contiguous().numpy(), f"constant{len(constants)}"))
            names.append(value if isinstance(value, str) else constants[-1].name)
        nodes.append(helper.make_node(operator, names, [f"value{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def layer(name: str) -> tuple[Tensor, Tensor]:
        return tensors[f"{name}.weight"], tensors[f"{name}.bias"]

    def linear(x: str, weight: Tensor, bias: Tensor) -> str:
        return node("Add", node("MatMul", x, weight.T), bias)

    def norm(x: str, name: str) -> str:
        return node("LayerNormalization", x, *layer(name), epsilon=config["layer_norm_eps"])

    x = node("Conv", "pixels", *layer("embeddings.patch_embeddings.projection"), strides=[patch, patch])
    x = node("Transpose", node("Reshape", x, torch.tensor([1, width, -1])), perm=[0, 2, 1])
    x = node(
        "Add", node("Concat", tensors["embeddings.cls_token"], x, axis=1), tensors["embeddings.position_embeddings"]
    )
    # A new DINOv2's layer scales are one, and so are left out.
    names = {
        "vit": ["layernorm_before", "layernorm_after", "intermediate.dense", "output.dense"],
        "dinov2": ["norm1", "norm2", "mlp.fc1", "mlp.fc2"],
    }[config["model_type"]]
    features = []
    for index in range(config["num_hidden_layers"]):
        block = f"encoder.layer.{index}."
        first_norm, second_norm, up, down = (block + name for name in names)
        normed = norm(x, first_norm)
        roles = [linear(normed, *layer(f"{block}attention.attention.{role}")) for role in ("query", "key", "value")]
        mixed = node("MultiHeadAttention", *roles, num_heads=config["num_attention_heads"], domain="com.microsoft")
        x = node("Add", x, linear(mixed, *layer(f"{block}attention.output.dense")))
        weight, bias = layer(up)
        hidden = node("BiasGelu", node("MatMul", norm(x, second_norm), weight.T), bias, domain="com.microsoft")
        x = node("Add", x, linear(hidden, *layer(down)))
        if index + 1 in layers:
            features.append(norm(x, "layernorm"))
    joined = node("Concat", *features, axis=2)
    ends = [("pixels", [1, 3, side, side]), (joined, [1, (side // patch) ** 2 + 1, width * len(layers)])]
    pixels, tokens = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name, shape in ends)
    network = helper.make_graph(nodes, "encoder", [pixels], [tokens], constants)
    return helper.make_model(network, opset_imports=OPSETS, ir_version=10)
