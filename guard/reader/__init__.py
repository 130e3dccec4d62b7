"""Text to disclosures.

A `Reader` cuts a text into clauses and says which are personal, from the words alone. `annotation`
then brings in what only the workspace knows: who is meant, and on what terms.
"""

import os
from pathlib import Path

from guard.reader.reading import Part, Reader

__all__ = ["Part", "Reader", "load_reader"]

# Each is read when its library loads, and ONNX Runtime has no switch that works later.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def load_reader(
    model_dir: Path | None = None,
    llm_url: str | None = None,
    llm_model: str | None = None,
    llm_key: str | None = None,
) -> Reader:
    """The built-in reader; with `llm_url`, an LLM gives a second opinion on each recorded message."""
    from guard.reader.local import LocalReader

    local = LocalReader(model_dir)
    if llm_url is None:
        return local
    from guard.reader.llm import LlmReader

    return LlmReader(local, llm_url, llm_model, llm_key)
