"""Turns a PyTorch module into an ONNX file. PyTorch is imported only by a caller that has such a module."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_module(workload: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(workload, torch.nn.Module)


def exported(module: Any, inputs: Any, folder: Path) -> tuple[Path, dict[str, NDArray[Any]]]:
    """Exports the module as it runs in inference on these inputs. Returns the file, and its inputs by name."""
    import torch

    def tensor_of(value: Any) -> Any:
        return value if isinstance(value, torch.Tensor) else torch.from_numpy(np.array(value))

    def array_of(tensor: Any) -> NDArray[Any]:
        return np.asarray((tensor.float() if tensor.dtype == torch.bfloat16 else tensor).detach().cpu())

    keywords = {name: tensor_of(value) for name, value in inputs.items()} if isinstance(inputs, Mapping) else {}
    listed = inputs if isinstance(inputs, Sequence) else [inputs]
    arguments = () if keywords else tuple(map(tensor_of, listed))
    if not arguments and not keywords:
        raise TypeError("a torch.nn.Module needs example inputs: run(module, arch, inputs=[x])")

    modes = {part: part.training for part in module.modules()}
    try:
        program = torch.onnx.export(module.eval(), arguments, kwargs=keywords, dynamo=True, verbose=False)
    finally:
        for part, mode in modes.items():
            part.training = mode
    path = folder / f"{type(module).__name__}.onnx"
    program.save(path)
    names = [value.name for value in program.model.graph.inputs]
    given = keywords or dict(zip(names, arguments, strict=True))
    return path, {name: array_of(given[name]) for name in names}
