"""Exporting a fine-tuned encoder to ONNX with int8 weights."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnxruntime.quantization import quantize_dynamic

from tapeline.instruments.rubric import Rubric
from tapeline.training.fine_tuning import Classifier
from tapeline.training.heads import probabilities
from tapeline.training.inference import INT8_FILE, int8_scorer

MOST_LOST = 0.01
"""Of expected accuracy. Some encoders have a few huge activations, and do not survive int8."""


class _Logits(torch.nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.network(input_ids=input_ids, attention_mask=attention_mask).logits


def try_int8(rubric: Rubric, model: Classifier, folder: Path, texts: Sequence[str]) -> str | None:
    """Add the int8 file to the saved model in `folder` if it labels `texts` as the model does. Else say why not."""
    exact = probabilities(rubric, model.apply(texts)[0])
    try:
        _export(model.network, folder / INT8_FILE)
        rough = probabilities(rubric, int8_scorer(folder, model.tokenizer.model_max_length)(texts))
    except Exception as error:  # any encoder may come here, and its training must not be lost with its export
        fault = f"the export failed with {type(error).__name__}"
    else:
        rows = np.arange(len(texts))
        lost = max((p.max(axis=1) - p[rows, rough[name].argmax(axis=1)]).mean() for name, p in exact.items())
        if lost < MOST_LOST:
            return None
        fault = f"it would lose about {lost:.1%} of accuracy"
    (folder / INT8_FILE).unlink(missing_ok=True)
    return fault


def _export(network: Any, path: Path) -> None:
    example = tuple(torch.ones(1, 7, dtype=torch.int64) for _ in range(2))
    logging.disable(logging.WARNING)  # both libraries give advice that no user can act on
    try:
        with warnings.catch_warnings(action="ignore"):
            exported: Any = torch.onnx.export(
                _Logits(network.cpu()).eval(),
                example,
                dynamic_shapes=[{1: torch.export.Dim.DYNAMIC}] * 2,
                opset_version=23,  # the first with a fused attention operator
                verbose=False,
            )
            graph = exported.model_proto
            # The quantizer infers shapes again, and fails on those that the exporter recorded.
            del graph.graph.value_info[:]
            # The exporter also records the stack, with this machine's paths, in a file that gets published.
            for node in graph.graph.node:
                del node.metadata_props[:]
            # DeBERTa also multiplies by stacks of matrices, which the runtime cannot take with a scale per channel.
            stacks = {weight.name for weight in graph.graph.initializer if len(weight.dims) > 2}
            left = [node.name for node in graph.graph.node if stacks.intersection(node.input)]
            # Seven bits of each weight: all eight overflow on processors without VNNI.
            quantize_dynamic(
                graph, path, op_types_to_quantize=["MatMul"], nodes_to_exclude=left, per_channel=True, reduce_range=True
            )
    finally:
        logging.disable(logging.NOTSET)
