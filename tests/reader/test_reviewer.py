import shutil

import numpy as np
import pytest

from guard import Unavailable
from guard.core.beliefs import DOUBT
from guard.reader import load_reader, weights_folder
from guard.reader.labels import COLUMNS, NEUTRAL, OTHERS, PERSONAL
from guard.reader.reviewer import Reviewer
from guard.text.words import words


@pytest.mark.parametrize(
    ("text", "is_reviewed"),
    [
        ("Ines has been diagnosed with lupus.", True),
        ("Bei Ines wurde letzte Woche Lupus festgestellt.", False),
        ("イネスさんは先週がんと診断されました。", False),
        ("Inesillä todettiin viime viikolla rintasyöpä.", False),
        ("The build is green and the tests pass.", False),
    ],
)
def test_only_english_that_may_be_personal_is_reviewed(reader, text, is_reviewed):
    assert {clause.is_reviewed for clause in reader.tagged(text)} == {is_reviewed}


@pytest.mark.parametrize("name", ["tom", "Lena", "Ines Duarte", "- Priya Nair"])
def test_a_bare_name_is_no_secret(reader, name):
    assert max(part.personal for part in reader.read(name)) < DOUBT


def test_it_overrules_a_first_reading_that_leans_the_wrong_way():
    reviewer = Reviewer()

    def belief(text, at_first):
        first = np.full((len(words(text)), COLUMNS), 0.5, np.float32)
        first[:, :OTHERS] = 0
        first[:, PERSONAL], first[:, NEUTRAL] = at_first / NEUTRAL, 1 - at_first
        pooled = reviewer.reviewed(text, words(text), first)
        assert pooled[:, :OTHERS].sum(1) == pytest.approx(1, abs=1e-4)
        return pooled[:, PERSONAL].sum(1).max()

    assert belief("Ines has been diagnosed with lupus.", 0.2) > 0.5
    assert belief("The patient portal is down for maintenance.", 0.8) < 0.5


def test_a_model_folder_with_no_reviewer_says_what_is_missing(tmp_path):
    for name in ("tagger.onnx", "tagger.sha256"):
        shutil.copy(weights_folder.SHIPPED / name, tmp_path)
    with pytest.raises(Unavailable, match=r"missing.*reviewer\.onnx"):
        load_reader(tmp_path)
