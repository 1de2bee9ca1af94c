"""A network as an ONNX graph in int8, and its weights back from one."""

import numpy as np
import onnx
import torch
from numpy.typing import ArrayLike, DTypeLike
from onnx import TensorProto, helper, numpy_helper

from detector.training.network.contract import INPUT, OUTPUT, READOUT_UNITS
from detector.training.network.model import Add, Conv, Network, Step
from detector.training.network.quantise import Grid, integer_weights


class _Graph:
    """Builds the graph step by step. Value i of the network is the tensor named `v{i}`.

    Values are bytes up to the last layer, which stays in float. A ReLU is its grid's lower end.
    """

    def __init__(self, grids: list[Grid]) -> None:
        self.grids = grids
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
        weight, bias = network.readout()
        product = self.node("MatMul", [self.leave(len(network.steps)), self.constant(weight.T.numpy())])
        self.node("Add", [product, self.constant(bias.numpy())], OUTPUT)
        channels = _convs(network)[0].direction.shape[1]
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

    def leave(self, index: int) -> str:
        channels_last = self.node("Transpose", [f"v{index}"], perm=[0, 2, 3, 1])
        return self.node("DequantizeLinear", [channels_last, *self.grid(index)])

    def conv(self, conv: Conv, source: int, index: int) -> None:
        weight, bias = conv.folded()
        integers, steps = integer_weights(weight, depthwise=conv.depthwise)
        filters = [self.constant(integers, np.int8), self.constant(steps), self.constant(0 * steps, np.int8)]
        offsets = self.constant((bias / (steps * self.grids[source].step)).round().clamp(-(2**30), 2**30), np.int32)
        inputs = [f"v{source}", *self.grid(source), *filters, *self.grid(index), offsets]
        self.node("QLinearConv", inputs, f"v{index}", **_geometry(conv))

    def add(self, step: Step, index: int) -> None:
        inputs = [name for source in step.inputs for name in (f"v{source}", *self.grid(source))]
        self.node("QLinearAdd", [*inputs, *self.grid(index)], f"v{index}")

    def enlarge(self, step: Step, index: int) -> None:
        coarse, fine = (f"v{source}" for source in step.inputs)
        doubled = self.node(
            "Resize",
            [coarse, "", self.constant([1, 1, 2, 2])],
            mode="nearest",
            nearest_mode="floor",
            coordinate_transformation_mode="asymmetric",
        )
        # A fine map with an odd side is one cell shorter than the doubled coarse one.
        ends = self.node("Shape", [fine], start=2)
        self.node(
            "Slice", [doubled, self.constant([0, 0], np.int64), ends, self.constant([2, 3], np.int64)], f"v{index}"
        )


def _geometry(conv: Conv) -> dict[str, object]:
    outputs, _, size, _ = conv.direction.shape
    return {
        "kernel_shape": [size] * 2,
        "pads": [size // 2] * 4,
        "strides": [conv.stride] * 2,
        "group": outputs if conv.depthwise else 1,
    }


def export(network: Network, grids: list[Grid]) -> bytes:
    """The ONNX file, given the grid of each of the network's values."""
    with torch.no_grad():
        return bytes(_Graph(grids).build(network).SerializeToString())


@torch.no_grad()
def load_exported(network: Network, exported: bytes) -> None:
    """Give a new `network` the weights that `export` wrote for one like it, so that training can go on from them."""
    graph = onnx.load_from_string(exported).graph
    constants = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in graph.initializer}
    nodes = [node for node in graph.node if node.op_type == "QLinearConv"]
    for conv, node in zip(_convs(network), nodes, strict=True):
        input_step, integers, steps, offsets = (constants[node.input[index]] for index in (1, 3, 4, 8))
        conv.direction.copy_(integers * steps[:, None, None, None])
        conv.shift.copy_(offsets * steps * input_step)
    weight, bias = (constants[node.input[1]] / torch.tensor(READOUT_UNITS) for node in graph.node[-2:])
    network.last.direction.copy_(weight.T[..., None, None])
    network.last.shift.copy_(bias)


def _convs(network: Network) -> list[Conv]:
    return [step.operation for step in network.steps if isinstance(step.operation, Conv)]
