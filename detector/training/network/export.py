"""A network as an ONNX graph in int8, and its weights back from one."""

import numpy as np
import onnx
import torch
from numpy.typing import ArrayLike, DTypeLike
from onnx import TensorProto, helper, numpy_helper
from torch.nn import functional

from detector.training.network.contract import INPUT, OUTPUT, READOUT_UNITS
from detector.training.network.model import Add, Conv, Network, Step
from detector.training.network.quantise import Quantised, quantise


class _Graph:
    """Builds the graph step by step. Value i of the network is the tensor named `v{i}`.

    Values are bytes up to the last layer, which stays in float. A ReLU is its grid's lower end.
    """

    def __init__(self, quantised: Quantised) -> None:
        self.grids, self.filters = quantised
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def build(self, network: Network) -> onnx.ModelProto:
        self.node("Transpose", [INPUT], "v0", perm=[0, 3, 1, 2])
        for index, step in enumerate(network.steps, 1):
            if isinstance(step.operation, Conv):
                self.conv(step.operation, step.inputs[0], index)
            elif isinstance(step.operation, Add):
                self.add(step, index)
            else:
                self.enlarge(step, index)
        self.read_out(network)
        channels = _padded(_convs(network)[0].direction).shape[1]
        pixels = helper.make_tensor_value_info(INPUT, TensorProto.UINT8, [1, "height", "width", channels])
        cells = helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, [1, "rows", "columns", 5])
        graph = helper.make_graph(self.nodes, "network", [pixels], [cells], self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def node(self, operator: str, inputs: list[str], output: str = "", **attributes: object) -> str:
        output = output or f"t{len(self.nodes)}"
        domain = "com.microsoft" if operator == "QLinearAdd" else ""
        node = helper.make_node(operator, inputs, [output], output, domain=domain)
        node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
        self.nodes.append(node)
        return output

    def constant(self, value: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def grid(self, index: int) -> list[str]:
        return [self.constant(self.grids[index].step), self.constant(self.grids[index].zero, np.uint8)]

    def channels_last(self, index: int) -> str:
        return self.node("Transpose", [f"v{index}"], perm=[0, 2, 3, 1])

    def conv(self, conv: Conv, source: int, index: int) -> None:
        weights, steps, biases = self.filters[index]
        weights = weights if conv.depthwise else _padded(weights)
        filters = [self.constant(weights, np.int8), self.constant(steps), self.constant(0 * steps, np.int8)]
        inputs = [f"v{source}", *self.grid(source), *filters, *self.grid(index), self.constant(biases, np.int32)]
        self.node("QLinearConv", inputs, f"v{index}", **_geometry(conv))

    def add(self, step: Step, index: int) -> None:
        inputs = [name for source in step.inputs for name in (f"v{source}", *self.grid(source))]
        self.node("QLinearAdd", [*inputs, *self.grid(index)], f"v{index}")

    def enlarge(self, step: Step, index: int) -> None:
        """Cells are gathered with their channels last, which is ten times as fast as onnxruntime's Resize."""
        value, shape = self.channels_last(step.inputs[0]), self.node("Shape", [f"v{step.inputs[1]}"])
        zero, one, two = (self.constant(each, np.int64) for each in range(3))
        for axis in (2, 1):
            length = self.node("Gather", [shape, self.constant(axis + 1, np.int64)])
            sources = self.node("Div", [self.node("Range", [zero, length, one]), two])
            value = self.node("Gather", [value, sources], axis=axis)
        self.node("Transpose", [value], f"v{index}", perm=[0, 3, 1, 2])

    def read_out(self, network: Network) -> None:
        last = len(network.steps)
        features = self.node("DequantizeLinear", [self.channels_last(last), *self.grid(last)])
        weight, bias = network.readout()
        constants = [self.constant(weight * self.grids[last].scales), self.constant(bias)]
        rows = self.node("Gemm", [self.node("Flatten", [features], axis=3), *constants], transB=1)
        shape = self.node("Concat", [self.node("Shape", [features], end=3), self.constant([-1], np.int64)], axis=0)
        self.node("Reshape", [rows, shape], OUTPUT)


def _padded(weight: torch.Tensor) -> torch.Tensor:
    """onnxruntime's fast convolution reads channels in fours, so RGB gains a fourth with no weight."""
    return functional.pad(weight, (0, 0, 0, 0, 0, -weight.shape[1] % 4))


def _geometry(conv: Conv) -> dict[str, object]:
    outputs, _, size, _ = conv.direction.shape
    return {
        "kernel_shape": [size] * 2,
        "pads": [size // 2] * 4,
        "strides": [conv.stride] * 2,
        "group": outputs if conv.depthwise else 1,
    }


def export(network: Network, canvases: torch.Tensor) -> bytes:
    """The ONNX file, given a sample of the network's input."""
    with torch.no_grad():
        return bytes(_Graph(quantise(network, canvases)).build(network).SerializeToString())


@torch.no_grad()
def load_exported(network: Network, exported: bytes) -> None:
    """Give a new `network` the weights that `export` wrote for one like it, so that training can go on from them."""
    graph = onnx.load_from_string(exported).graph
    constants = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in graph.initializer}
    nodes = [node for node in graph.node if node.op_type == "QLinearConv"]
    for conv, node in zip(_convs(network), nodes, strict=True):
        input_step, integers, steps, offsets = (constants[node.input[index]] for index in (1, 3, 4, 8))
        conv.direction.copy_(integers[:, : conv.direction.shape[1]] * steps[:, None, None, None])
        conv.shift.copy_(offsets * steps * input_step)
    readout, units = next(node for node in graph.node if node.op_type == "Gemm"), torch.tensor(READOUT_UNITS)
    network.last.direction.copy_((constants[readout.input[1]] / units[:, None])[..., None, None])
    network.last.shift.copy_(constants[readout.input[2]] / units)


def _convs(network: Network) -> list[Conv]:
    return [step.operation for step in network.steps if isinstance(step.operation, Conv)]
