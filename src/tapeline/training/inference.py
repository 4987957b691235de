"""Running a saved encoder: int8 on ONNX Runtime, which needs no PyTorch, or else PyTorch itself."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from tapeline.errors import TapelineError
from tapeline.extras import require_extra
from tapeline.training.batches import padded, sorted_batches
from tapeline.training.heads import Logits

INT8_FILE = "model_int8.onnx"
REMOTE_CODE_VARIABLE = "TAPELINE_REMOTE_CODE"

Scorer = Callable[[Sequence[str]], Logits]


def int8_scorer(folder: Path, max_tokens: int) -> Scorer:
    """One text to a core at a time, longest first.

    Dynamic quantization scales a whole batch by its largest activation, so in a batch a text's label would depend on
    its neighbours. Alone it also needs no padding, and its activations stay in the cache.
    """
    require_extra("neural", f"the student in {folder}", "onnxruntime", "tokenizers")
    import onnxruntime
    from loky import cpu_count
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(folder / INT8_FILE, options, providers=["CPUExecutionProvider"])

    def score_one(text: str) -> Logits:
        return session.run(None, padded([tokenizer.encode(text).ids], [0], 0))[0][0]

    def score(texts: Sequence[str]) -> Logits:
        order = np.argsort([-len(text) for text in texts])
        with ThreadPoolExecutor(cpu_count()) as pool:
            logits = list(pool.map(score_one, (texts[row] for row in order.tolist())))
        return np.array(logits).astype(np.float64)[order.argsort()]

    return score


def torch_scorer(folder: Path, *, needs_code: bool, may_run_code: bool) -> Scorer:
    """Length-sorted batches in float32, on a GPU if there is one."""
    require_extra("neural", f"the student in {folder}", "torch", "transformers")
    # A folder may come from anyone, so what it says of itself is no request.
    if needs_code and not may_run_code and os.environ.get(REMOTE_CODE_VARIABLE) != "1":
        raise TapelineError(f"{folder}: its encoder comes with its own code; set {REMOTE_CODE_VARIABLE}=1 to run that")
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    from tapeline.training.encoders import best_device, inputs, load, tokenize

    network = load(AutoModelForSequenceClassification, str(folder), remote_code=needs_code).to(best_device())
    tokenizer = load(AutoTokenizer, str(folder), remote_code=needs_code)

    @torch.inference_mode()
    def score(texts: Sequence[str]) -> Logits:
        tokens, logits = tokenize(tokenizer, texts), np.empty((len(texts), network.config.num_labels))
        for rows in sorted_batches(tokens):
            logits[rows] = network(**inputs(tokens, rows, tokenizer.pad_token_id, network.device)).logits.cpu().numpy()
        return logits

    return score
