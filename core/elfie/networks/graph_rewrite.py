"""Graph rewrites that let the published networks run on ONNX Runtime, faster and at any input size.

`python -m elfie.networks.graph_rewrite NETWORK FILE` writes the rewritten model to stdout. It runs as a subprocess
because importing `onnx` holds the GIL for half a second.
"""

import sys

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.utils import Extractor

from elfie.array_types import FloatArray


def rewrite_yunet(model: onnx.ModelProto) -> None:
    graph = model.graph
    # The file fixes the input at 640×640, though the network is fully convolutional.
    _, _, height, width = graph.input[0].type.tensor_type.shape.dim
    height.dim_param, width.dim_param = "height", "width"
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
    del graph.value_info[:]
    # The landmarks determine the box, so the box heads are removed.
    output_names = [output.name for output in graph.output if not output.name.startswith("bbox")]
    model.CopyFrom(Extractor(model).extract_model([graph.input[0].name], output_names))


def rewrite_sface(model: onnx.ModelProto) -> None:
    graph = model.graph
    # The file lists its weights as inputs too, which keeps them from being treated as constants.
    del graph.input[1:]
    _rewrite_prelu(graph)
    graph.node.append(helper.make_node("GlobalAveragePool", ["conv_12_relu"], ["activations"]))
    graph.output.append(helper.make_tensor_value_info("activations", onnx.TensorProto.FLOAT, None))


def _rewrite_prelu(graph: onnx.GraphProto) -> None:
    """Replace PRelu(x, a) by the equal x + (1 − a)·Relu(−x), with the products as depthwise convolutions.

    ONNX Runtime's PRelu is not vectorized and takes two thirds of the network's time. This form fuses into its
    blocked convolution kernels.
    """
    weights = {tensor.name: tensor for tensor in graph.initializer}

    def make_scale_node(source: str, factors: FloatArray, target: str) -> onnx.NodeProto:
        graph.initializer.append(numpy_helper.from_array(factors, f"{target}_factors"))
        return helper.make_node("Conv", [source, f"{target}_factors"], [target], group=len(factors))

    nodes = []
    for node in graph.node:
        if node.op_type != "PRelu":
            nodes.append(node)
            continue
        source, target = node.input[0], node.output[0]
        slopes = numpy_helper.to_array(weights[node.input[1]]).reshape(-1, 1, 1, 1)
        nodes += [
            make_scale_node(source, -np.ones_like(slopes), f"{target}_negated"),
            helper.make_node("Relu", [f"{target}_negated"], [f"{target}_below"]),
            make_scale_node(f"{target}_below", 1 - slopes, f"{target}_lift"),
            helper.make_node("Add", [f"{target}_lift", source], [target]),
        ]
    del graph.node[:]
    graph.node.extend(nodes)


if __name__ == "__main__":
    model = onnx.load(sys.argv[2])
    {"yunet": rewrite_yunet, "sface": rewrite_sface}[sys.argv[1]](model)
    sys.stdout.buffer.write(model.SerializeToString())
