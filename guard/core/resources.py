"""Files that sit at the top of the repository and inside the wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def shipped(relative: str) -> Path:
    packaged = _PACKAGE / "shipped" / relative
    return packaged if packaged.exists() else _PACKAGE.parent / relative
