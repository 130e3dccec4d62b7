import json
from pathlib import Path

from typer.testing import CliRunner

from guard.cli import app

READINGS = Path(__file__).parents[2] / "benchmark/replies/assist-notes.jsonl"
FEW = ["bench", "run", "notes", "--only", "english", "--split", "test", "--limit", "3", "--arms", "guarded"]


def test_recorded_readings_are_replayed_and_the_report_says_so(tmp_path):
    report = tmp_path / "report.json"
    assert (
        CliRunner().invoke(app, [*FEW, "--assist-answers", str(READINGS), "--json", str(report)]).exit_code
        == 0
    )
    assert json.loads(report.read_text())["settings"]["assisted by"] == "recorded answers"


def test_a_request_with_no_answer_is_exported_or_else_gives_no_figure(tmp_path):
    (none := tmp_path / "none.jsonl").touch()
    refused = CliRunner().invoke(app, [*FEW, "--assist-answers", str(none)])
    assert "have no recorded answer" in f"{refused.output}{refused.exception}"
    assert "Secret reaches" not in refused.output
    assert CliRunner().invoke(app, [*FEW, "--assist-export", str(tmp_path / "requests.jsonl")]).exit_code == 0
    exported = {json.loads(line)["id"] for line in (tmp_path / "requests.jsonl").read_text().splitlines()}
    assert len(exported) >= 3
    assert exported <= {json.loads(line)["id"] for line in READINGS.read_text().splitlines()}
