"""The peer in the speed benchmark: Presidio's default analyser on a trained spaCy pipeline."""

import logging
from importlib.metadata import version

import spacy
import tldextract
from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import SpacyNlpEngine

from guard.bench.data import MissingData
from guard.bench.speed_results import Spent, spent_on


class Peer:
    def __init__(self, pipeline: str) -> None:
        """`pipeline` is an installed package's name, or a pipeline's folder."""
        logging.getLogger("presidio-analyzer").setLevel(logging.ERROR)
        try:
            language = spacy.load(pipeline)
        except OSError:
            raise MissingData(
                "the spaCy pipeline is not installed; docs/speed.md says how to get en_core_web_sm"
            ) from None
        # Given a loaded pipeline, Presidio downloads none. Its email recogniser would still fetch the
        # public suffix list, so it gets the copy that ships with tldextract.
        tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)  # type: ignore[assignment]
        engine = SpacyNlpEngine()
        engine.nlp = {"en": language}  # type: ignore[assignment]
        self._analyzer = AnalyzerEngine(nlp_engine=engine)
        model = f"{language.lang}_{language.meta['name']} {language.meta['version']}"
        self.name = f"Presidio {version('presidio-analyzer')} with {model}"
        # Its first call compiles the patterns.
        self.on("Warm up.")

    def on(self, *texts: str) -> Spent:
        return spent_on(lambda: [self._analyzer.analyze(text, "en") for text in texts])
