"""The trained network as the file that `detector.gear` reads."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from detector.gear import CROP_HEIGHT, CROP_WIDTH, HEADER_KEY, Header
from detector.training.gear.network import Network


def export(network: Network, header: Header, out: Path) -> None:
    graph, sample = io.BytesIO(), torch.zeros(1, CROP_HEIGHT, CROP_WIDTH, 3, dtype=torch.uint8)
    names = {"input_names": ["pixels"], "output_names": ["logits"], "dynamic_axes": {"pixels": {0: "n"}}}
    torch.onnx.export(network, (sample,), graph, opset_version=17, dynamo=False, **names)
    model = onnx.load_from_string(graph.getvalue())
    _store_in_half_precision(model.graph)
    helper.set_model_props(model, {HEADER_KEY: header.model_dump_json()})
    out.write_bytes(model.SerializeToString())


def _store_in_half_precision(graph: onnx.GraphProto) -> None:
    """Halves the file. The runtime widens the weights once, on loading."""
    for tensor in graph.initializer:
        if tensor.data_type == TensorProto.FLOAT and len(tensor.dims) == 4:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), f"{name}.half"))
            graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT))
