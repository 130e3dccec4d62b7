"""Finds the reader's files, and checks each against its pinned hash."""

import hashlib
import os
import sys
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from guard.core.errors import Unavailable

SHIPPED = Path(__file__).parent / "weights"


class Encoder(NamedTuple):
    """A pretrained model. Only its vocabulary is needed at run time."""

    name: str
    vocabulary: str
    sha256: str


MULTILINGUAL = Encoder(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "sentencepiece.bpe.model",
    "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
)
ENGLISH = Encoder(
    "sentence-transformers/all-mpnet-base-v2",
    "tokenizer.json",
    "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
)


def weights(name: str, folder: Path | None) -> tuple[Path, str]:
    """The model's file, and its hash."""
    path = (folder or SHIPPED) / f"{name}.onnx"
    try:
        with path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        expected = path.with_suffix(".sha256").read_text().strip()
    except OSError as error:
        raise Unavailable(f"the reader's model is missing: cannot read {error.filename}") from None
    # A damaged model usually still loads, and would then miss things in silence.
    if found != expected:
        raise Unavailable(f"the reader's model {path} is corrupt: its checksum differs. Reinstall it")
    return path, expected


def vocabulary(encoder: Encoder, folder: Path | None) -> bytes:
    name, file, expected = encoder
    path = folder / file if folder and (folder / file).exists() else try_to_load_from_cache(name, file)
    if not isinstance(path, str | os.PathLike):
        print(f"Downloading the encoder's {file} from {name} (once)", file=sys.stderr)
        try:
            path = hf_hub_download(name, file)
        except Exception as error:
            raise Unavailable(
                f"the encoder model's {file} is missing, and downloading it from {name} on "
                f"huggingface.co failed ({type(error).__name__}). Connect once, or put it in GUARD_MODEL_DIR"
            ) from None
    content = Path(path).read_bytes()
    if hashlib.sha256(content).hexdigest() != expected:
        raise Unavailable(
            f"the encoder model's file {path} is corrupt, or is not that of {name}: delete it and start again"
        )
    return content
