"""An organisation's own regular expressions. RE2 never backtracks, so none of them can stall the guard."""

from collections.abc import Iterator

import re2

_OPTIONS = re2.Options()
_OPTIONS.case_sensitive = False
_OPTIONS.never_capture = True
# Its log would print the pattern, and bypass ours.
_OPTIONS.log_errors = False
_OPTIONS.max_mem = 1 << 20


class Pattern:
    def __init__(self, source: str) -> None:
        """Raises ValueError, with the reason, for a pattern that cannot be used."""
        try:
            self._compiled = re2.compile(source, _OPTIONS)
        except re2.error as error:
            cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
            advice = "patterns are RE2, which has no look-around and no back-references"
            raise ValueError(f"{str(cause)[:80]} ({advice})") from None
        if self._compiled.search(""):
            raise ValueError("it matches empty text: use + in place of * or ?")

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        return (match.span() for match in self._compiled.finditer(text) if match.end() > match.start())
