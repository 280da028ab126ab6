"""Opens an ONNX model, in the one way that policies and styles share."""

from pathlib import Path
from typing import Any


def onnx_session(path: Path, threads: int = 1) -> Any:
    """The caller explains the runtime's errors, which share no base class but `Exception`."""
    import onnxruntime  # type: ignore[import-untyped]  # slow, and a list of agents needs none

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])


def onnx_run_options() -> Any:
    """Returns options whose `terminate` ends a run from another thread."""
    import onnxruntime

    return onnxruntime.RunOptions()
