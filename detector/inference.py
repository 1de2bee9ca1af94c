"""onnxruntime, set up for small networks that share their cores with others."""

import os
from typing import Any


def open_session(onnx: bytes, threads: int = 1) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or its import starts to report usage to its makers
    import onnxruntime  # here, so that the API's process never imports it

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.enable_mem_pattern = False  # it would keep a plan for every shape of input ever seen
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
