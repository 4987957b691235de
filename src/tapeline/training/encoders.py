"""Opening an encoder by hub name or folder, and feeding it."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from tapeline.errors import TapelineError
from tapeline.settings.students import Student
from tapeline.training.batches import Tokens, padded


def load(auto_class: Any, source: str, *, remote_code: bool, **options: Any) -> Any:
    # Transformers reports each new head as a missing weight, and draws a bar for each file that it reads.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return auto_class.from_pretrained(source, trust_remote_code=remote_code, **options)
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        if "trust_remote_code" in str(error):
            cause = "it comes with its own code, which runs only if [students] remote_code names it"
        raise TapelineError(f"{source}: cannot load the encoder: {cause}") from error


def open_encoder(auto_class: Any, student: Student, **options: Any) -> tuple[Any, Any]:
    """The network with the head that `auto_class` gives it, and a tokenizer that cuts at the student's length."""
    torch.manual_seed(student.seed)
    network = load(auto_class, student.source, remote_code=student.remote_code, dtype=torch.float32, **options)
    tokenizer = load(transformers.AutoTokenizer, student.source, remote_code=student.remote_code)
    if tokenizer.pad_token_id is None:
        raise TapelineError(f"{student.source}: its tokenizer has no padding token, so it is not an encoder")
    # RoBERTa and its kin spend two positions on padding.
    positions = getattr(network.config, "max_position_embeddings", student.max_tokens + 2)
    limit = tokenizer.model_max_length if tokenizer.model_max_length <= positions else positions - 2
    tokenizer.model_max_length = min(student.max_tokens, limit)
    return network, tokenizer


def tokenize(tokenizer: Any, texts: Sequence[str]) -> Tokens:
    return tokenizer(list(texts), truncation=True, padding=False)["input_ids"]


def inputs(tokens: Tokens, rows: Sequence[int], pad: int, device: torch.device) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array).to(device) for name, array in padded(tokens, rows, pad).items()}


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def low_precision(device: torch.device) -> torch.autocast:
    """bf16 where the hardware computes in it. Elsewhere it is emulated, which is slower than float32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, dtype=torch.bfloat16, enabled=is_native)
