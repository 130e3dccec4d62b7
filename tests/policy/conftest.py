from textwrap import dedent

import pytest


@pytest.fixture
def folder(tmp_path):
    """Writes policy files, named by keyword, and returns their folder."""
    path = tmp_path / "policies"
    path.mkdir()

    def write(**files):
        for name, text in files.items():
            (path / f"{name}.yaml").write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write
