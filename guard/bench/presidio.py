"""The peer: Presidio's default recognisers, masking whatever they find."""

import logging
import threading

import spacy
from presidio_analyzer import AnalyzerEngine, RecognizerRegistry
from presidio_analyzer.nlp_engine import SpacyNlpEngine
from presidio_analyzer.predefined_recognizers import EmailRecognizer

from guard.core.errors import InvalidInput

# Presidio's own default is 0, which masks every short token that could be a licence number.
_THRESHOLD = 0.35


class _OfflineEmailRecognizer(EmailRecognizer):
    def validate_result(self, pattern_text: str) -> bool:
        """The original fetches the public suffix list."""
        return True


class Masker:
    def __init__(self, pipeline: str | None) -> None:
        """Without a trained spaCy `pipeline`, Presidio finds patterns but no names, places or dates."""
        logging.getLogger("presidio-analyzer").setLevel(logging.ERROR)
        try:
            language = spacy.load(pipeline, exclude=["parser"]) if pipeline else spacy.blank("en")
        except OSError:
            raise InvalidInput(f"--spacy-model: {pipeline} is not an installed spaCy pipeline") from None
        # Given a loaded pipeline, Presidio does not try to download one.
        engine = SpacyNlpEngine()
        engine.nlp = {"en": language}  # type: ignore[assignment]
        registry = RecognizerRegistry()
        registry.load_predefined_recognizers(languages=["en"], nlp_engine=engine)
        registry.remove_recognizer("EmailRecognizer")
        registry.add_recognizer(_OfflineEmailRecognizer())
        self._analyzer = AnalyzerEngine(registry, engine, default_score_threshold=_THRESHOLD)
        self._lock = threading.Lock()

    def mask(self, text: str) -> str:
        with self._lock:
            found = self._analyzer.analyze(text, "en")
        pieces, done = [], 0
        for result in sorted(found, key=lambda result: (result.start, -result.end)):
            if result.start >= done:
                pieces += [text[done : result.start], f"<{result.entity_type}>"]
            done = max(done, result.end)
        return "".join(pieces) + text[done:]
