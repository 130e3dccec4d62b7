import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import guard.reader
from guard import Unavailable
from guard.cli import app


def test_the_server_does_not_start_on_a_model_with_one_wrong_bit(tmp_path):
    folder = shutil.copytree(Path(guard.reader.__file__).with_name("weights"), tmp_path / "model")
    weights = bytearray((folder / "tagger.onnx").read_bytes())
    weights[len(weights) // 2] ^= 1
    (folder / "tagger.onnx").write_bytes(weights)
    command = ["serve", "--port", "0", "--data-dir", str(tmp_path / "data")]
    with pytest.raises(Unavailable, match="corrupt"):
        CliRunner().invoke(app, command, env={"GUARD_MODEL_DIR": str(folder)}, catch_exceptions=False)
