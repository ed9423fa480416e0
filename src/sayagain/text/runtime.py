"""Runs exported models."""

from pathlib import Path

import onnxruntime


def onnx_session(path: Path, may_use_gpu: bool = False) -> onnxruntime.InferenceSession:
    """One thread a call: callers run many small inputs side by side."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    has_gpu = may_use_gpu and "CUDAExecutionProvider" in onnxruntime.get_available_providers()
    providers = ["CUDAExecutionProvider"] * has_gpu + ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(path, options, providers=providers)
