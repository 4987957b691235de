"""The optional pretrained models: Chronos for volatility, and a sentence encoder for text."""

import importlib
from collections.abc import Sequence
from types import ModuleType

import numpy as np
import polars as pl

from tapeline.errors import TapelineError
from tapeline.extras import require_extra
from tapeline.stats.arrays import Floats
from tapeline.triage.volatility import HORIZON, QUANTILES

CONTEXT_DAYS = 512
SERIES_AT_ONCE = 128


def _extra(module: str, extra: str, setting: str) -> ModuleType:
    require_extra(extra, f"[triage] {setting}", module)
    return importlib.import_module(module)


def _cannot_load(setting: str, model: str, error: Exception) -> TapelineError:
    return TapelineError(f"[triage] {setting}: cannot load {model}: {str(error).splitlines()[0]}")


def chronos_bands(model: str, events: pl.DataFrame, daily: pl.DataFrame) -> Floats:
    """Chronos's own quantiles a horizon ahead, from each issuer's log volatility up to the close before entry."""
    chronos = _extra("chronos", "chronos", "chronos_model")
    torch = _extra("torch", "chronos", "chronos_model")

    try:
        pipeline = chronos.BaseChronosPipeline.from_pretrained(model, device_map="cpu", use_safetensors=True)
    except (OSError, ValueError) as error:
        raise _cannot_load("chronos_model", model, error) from error
    series = daily.select("security", "date", "realised").partition_by("security", as_dict=True)
    contexts = []
    for security, entry in events.select("security", "entry_date").iter_rows():
        own = series[security,]
        contexts.append(own["realised"].head(own["date"].search_sorted(entry)).tail(CONTEXT_DAYS))
    bands = [np.empty((0, len(QUANTILES)))]
    for start in range(0, len(contexts), SERIES_AT_ONCE):
        batch = [torch.tensor(context.to_list()) for context in contexts[start : start + SERIES_AT_ONCE]]
        quantiles, _ = pipeline.predict_quantiles(batch, prediction_length=HORIZON, quantile_levels=QUANTILES.tolist())
        bands.append(np.sort(quantiles[:, -1].double().numpy(), axis=1))
    return np.exp(np.concatenate(bands))


def embed(model: str, texts: Sequence[str]) -> Floats:
    """Vectors of length one, shape (texts, dimensions)."""
    library = _extra("sentence_transformers", "embeddings", "embedding_model")
    try:
        encoder = library.SentenceTransformer(model, model_kwargs={"use_safetensors": True})
    except (OSError, ValueError) as error:
        raise _cannot_load("embedding_model", model, error) from error
    return np.asarray(encoder.encode(list(texts), normalize_embeddings=True), dtype=np.float64)
