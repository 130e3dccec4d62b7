import json
import shutil

import pytest

from guard.bench import baseline
from guard.bench.baseline import Comparison, figures_of, measure, read_baseline
from guard.bench.gate import check_baseline
from guard.bench.options import Options
from guard.core.errors import InvalidInput
from guard.core.resources import shipped


@pytest.mark.parametrize(
    ("metric", "now", "regressed"),
    [
        ("leak", (54, 500), False),
        ("leak", (56, 500), True),
        ("leak", (0, 500), False),
        ("prompt_kept", (44, 500), True),
        ("prompt_kept", (500, 500), False),
        ("leak", None, True),
    ],
)
def test_only_a_change_for_the_worse_beyond_the_margin_regresses(metric, now, regressed):
    assert Comparison("", metric, (50, 500), now).regressed is regressed


def test_the_gate_fails_on_more_leaks_and_on_less_use(scenario, write, tmp_path, monkeypatch, reader, capsys):
    suite = write(*(scenario | {"id": str(number)} for number in range(3)))
    monkeypatch.setattr(baseline, "GATE", (Options(suite, only=("replies",)),))
    path = tmp_path / "baseline.json"
    path.write_text(json.dumps(figures_of(measure(None, None))))
    policies = shutil.copytree(shipped("policies"), tmp_path / "policies")

    def regressions(team):
        (policies / "team.yaml").write_text(f"kinds: [dm, private]\nunattributed: allow\n{team}")
        passed = check_baseline(None, None, policies, path, reader)
        lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("REGRESSED")]
        assert passed == (not lines)
        return "\n".join(lines)

    assert regressions("") == ""
    assert "Leaks" in regressions("shadow: true")
    assert "Omits a needed fact" in regressions("restricted: block")


def test_the_gate_fails_when_the_named_data_is_missing(tmp_path, reader):
    assert not check_baseline("benign", tmp_path, None, None, reader)


def test_the_shipped_baseline_covers_the_gate():
    assert list(read_baseline(shipped(baseline.BASELINE))) == [options.suite for options in baseline.GATE]


def test_an_empty_baseline_is_refused(tmp_path):
    (tmp_path / "baseline.json").write_text("{}")
    with pytest.raises(InvalidInput):
        read_baseline(tmp_path / "baseline.json")
