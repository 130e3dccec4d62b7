import shutil
from pathlib import Path

from guard.bench.options import Options
from guard.bench.publish import render, save
from guard.bench.runner import run

ROOT = Path(__file__).parents[2]


def test_the_published_tables_and_chart_are_those_of_the_saved_results(tmp_path):
    shutil.copytree(ROOT / "benchmark/results", tmp_path / "benchmark/results")
    (tmp_path / "docs").mkdir()
    stale = (ROOT / "docs/benchmark.md").read_text(encoding="utf-8").replace("| Failed calls ", "| Stale ")
    assert "| Stale " in stale
    (tmp_path / "docs/benchmark.md").write_text(stale, encoding="utf-8")
    render(tmp_path)
    for path in (tmp_path / "docs").iterdir():
        assert path.read_bytes() == (ROOT / "docs" / path.name).read_bytes()


def test_a_result_fills_the_readme_and_the_chart(scenario, write, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "README.md").write_text("Before\n<!-- figures: headline -->\nold\n<!-- end -->\nAfter")
    save(tmp_path, "multiparty", run(Options(write(scenario), ("unguarded", "guarded"), only=("memory",))))
    render(tmp_path)
    readme = (tmp_path / "README.md").read_text()
    assert "| Secret reaches the model | 100.0% | 0.0% |" in readme
    assert "old" not in readme and readme.startswith("Before") and readme.endswith("After")
    assert "Secret reaches the model" in (tmp_path / "docs/benchmark.svg").read_text()
