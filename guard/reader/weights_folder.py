"""Finds the reader's files, and checks each against its pinned hash."""

import hashlib
import os
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from guard.core.errors import Unavailable

SHIPPED = Path(__file__).parent / "weights"
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_VOCABULARY = "sentencepiece.bpe.model"
_VOCABULARY_SHA256 = "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865"


def tagger_weights(folder: Path | None) -> tuple[Path, str]:
    """The model's file, and its hash."""
    path = (folder or SHIPPED) / "tagger.onnx"
    try:
        with path.open("rb") as weights:
            found = hashlib.file_digest(weights, "sha256").hexdigest()
        expected = path.with_suffix(".sha256").read_text().strip()
    except OSError as error:
        raise Unavailable(f"the reader's model is missing: cannot read {error.filename}") from None
    # A damaged model usually still loads, and would then miss things in silence.
    if found != expected:
        raise Unavailable(f"the reader's model {path} is corrupt: its checksum differs. Reinstall it")
    return path, expected


def vocabulary(folder: Path | None) -> bytes:
    is_at_hand = folder is not None and (folder / _VOCABULARY).exists()
    path = folder / _VOCABULARY if folder and is_at_hand else try_to_load_from_cache(ENCODER, _VOCABULARY)
    if not isinstance(path, str | os.PathLike):
        print(f"Downloading the encoder's {_VOCABULARY} from {ENCODER} (5 MB, once)", file=sys.stderr)
        try:
            path = hf_hub_download(ENCODER, _VOCABULARY)
        except Exception as error:
            raise Unavailable(
                f"the encoder model's {_VOCABULARY} is missing, and downloading it from {ENCODER} on "
                f"huggingface.co failed ({type(error).__name__}). Connect once, or put it in GUARD_MODEL_DIR"
            ) from None
    content = Path(path).read_bytes()
    if hashlib.sha256(content).hexdigest() != _VOCABULARY_SHA256:
        raise Unavailable(
            f"the encoder model's file {path} is corrupt, or is not that of {ENCODER}: "
            "delete it and start again"
        )
    return content
