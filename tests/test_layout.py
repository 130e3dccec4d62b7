import ast
from pathlib import Path

import guard

PACKAGE = Path(guard.__file__).parent


def test_nothing_outside_the_facade_takes_the_engine_from_a_guard():
    """import-linter sees imports only, and `guard.engine` needs none."""
    outer = ("wire", "authoring", "server", "chat", "bench", "demo", "cli", "policy")
    files = [PACKAGE / "client.py", *(path for name in outer for path in (PACKAGE / name).rglob("*.py"))]
    reaching = [
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for path in files
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in ("engine", "_engine")
    ]
    assert len(files) > 50
    assert reaching == []
