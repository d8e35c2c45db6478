"""ONNX Runtime, which runs the models for voice."""

import os
from pathlib import Path
from typing import Any

from engine.errors import ModelError


def onnxruntime() -> Any:
    """With its reports to its maker turned off, which has to be done before it is imported."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
    except (ImportError, OSError) as error:
        raise ModelError(f"ONNX Runtime does not start here ({error}). Install Luna again.") from error
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def session(path: Path, threads: int) -> Any:
    options = (runtime := onnxruntime()).SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the chat model needs the cores
    try:
        return runtime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors have no common class
        raise ModelError(f"{path.name} is damaged. Remove it in Models, and download it again.") from error
