import os
import subprocess
import sys

WATCH = """
import os, sys

def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print("switch at import:", os.environ.get("ORT_DISABLE_TELEMETRY"))

sys.addaudithook(watch)
from guard import Guard

Guard.open().close()
"""


def test_the_model_runtime_loads_with_its_telemetry_off_and_writes_nothing(reader, tmp_path):
    from huggingface_hub.constants import HF_HUB_CACHE

    home = {name: str(tmp_path) for name in ("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")}
    # The runtime may stay quiet of its own accord in CI.
    inherited = {
        name: value for name, value in os.environ.items() if name not in ("ORT_DISABLE_TELEMETRY", "CI")
    }
    environment = inherited | home | {"HF_HUB_CACHE": HF_HUB_CACHE}
    done = subprocess.run([sys.executable, "-c", WATCH], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[0] == "switch at import: 1"
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
