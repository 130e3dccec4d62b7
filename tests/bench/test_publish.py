import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from guard.bench import publish, sections
from guard.bench.options import Options
from guard.bench.published import render, result_path, save
from guard.bench.runner import run
from guard.core.errors import GuardError

ROOT = Path(__file__).parents[2]
PAGES = ("README.md", "docs/benchmark.md")


@pytest.fixture
def root(tmp_path, monkeypatch, reader):
    monkeypatch.setattr(publish, "load_reader", lambda: reader)
    (tmp_path / "docs").mkdir()
    for name in PAGES:
        shutil.copy(ROOT / name, tmp_path / name)
    return tmp_path


@pytest.fixture
def small(scenario, write, monkeypatch):
    """One scenario stands in for the test split."""
    for name in ("multiparty", "answers"):
        section = sections.SECTIONS[name]
        options = replace(section.options, suite=write(scenario))
        monkeypatch.setitem(sections.SECTIONS, name, replace(section, options=options))


def test_what_is_published_is_the_shipped_readers_saved_results(root, reader):
    shutil.copytree(ROOT / "benchmark/results", root / "benchmark/results")
    render(root, reader.version)
    assert {path.name for path in (root / "benchmark/results").iterdir()} == {
        path.name for path in (ROOT / "benchmark/results").iterdir()
    }
    for path in (root / "README.md", *(root / "docs").iterdir()):
        assert path.read_bytes() == (ROOT / path.relative_to(root)).read_bytes()


def test_a_result_fills_the_pages_until_its_reader_is_replaced(root, small):
    publish.main(["multiparty"], root=root)
    readme, docs = ((root / name).read_text() for name in PAGES)
    assert "| Our scenarios, English | 0% (0/1) | 100% (1/1) | - |" in readme
    assert "| Our scenarios, English | 0% (0/1) | 100% (2/2) | 0% (0/1) |" in readme
    assert "| Candidate replies, 1 case | Guard, replies only |" in docs
    assert "| Candidate replies, 1 case | Full guard |" not in docs
    assert "Secret reaches the model" in (root / "docs/benchmark.svg").read_text()
    render(root, "a newer reader")
    assert not result_path(root, "multiparty").exists() and not (root / "docs/benchmark.svg").exists()
    assert all("(0/1)" not in (root / name).read_text() for name in PAGES)


def test_without_its_data_muppet_keeps_its_last_result_and_other_suites_fail(root):
    earlier = run(Options("notes", ("unguarded",), limit=1))
    save(root, "muppet", earlier.model_copy(update={"parts": {"sample": earlier.parts["english"]}}))
    publish.main(["muppet"], data=root, root=root)
    assert "### MuPPET" in (root / "docs/benchmark.md").read_text()
    with pytest.raises(GuardError, match="gatemem is incomplete"):
        publish.main(["gatemem"], data=root, root=root)


def test_recorded_answers_are_published_only_when_every_prompt_has_one(root, small):
    prompts, answers = root / "prompts.jsonl", root / sections.ANSWERS
    run(replace(sections.SECTIONS["answers"].options, answers=None, export=prompts))
    ids = [json.loads(line)["id"] for line in prompts.read_text().splitlines()]
    answers.parent.mkdir(parents=True)
    for answered in (ids, ids[1:]):
        answers.write_text("".join(json.dumps({"id": one, "answer": "Thursday."}) + "\n" for one in answered))
        publish.main(["answers"], root=root)
        shown = (
            "| A careful assistant: full guard | 0% (0/1) | 100% (1/1) |" in (root / "README.md").read_text()
        )
        assert shown == (answered is ids)
