import json

import pytest
from typer.testing import CliRunner

from guard.bench.options import ARMS
from guard.bench.suites import SUITES
from guard.cli import app
from guard.core.errors import InvalidInput


def bench(*arguments):
    return CliRunner().invoke(app, ["bench", *map(str, arguments)], catch_exceptions=False)


def test_list_names_every_suite():
    assert {line.split()[0] for line in bench("list").stdout.splitlines()} == {*SUITES, "FILE"}


def test_help_shows_the_options_of_a_run():
    assert "--upstream" in bench("--help").stdout


def test_a_file_gives_a_table_json_a_page_and_failing_cases(scenario, write, tmp_path):
    scenario["replies"][0]["text"] += " [bold]\x1b[2J"
    figures, page = tmp_path / "out/r.json", tmp_path / "r.html"
    result = bench(
        write(scenario), "--arms", "unguarded", "--json", figures, "--html", page, "--failures", "leak"
    )
    assert result.exit_code == 0
    assert "replies clinic (reason, verbatim): leak" in result.stdout
    assert "[bold]" in result.stdout and "\x1b" not in result.stdout
    assert list(json.loads(figures.read_text())["arms"]) == list(ARMS)
    assert "leukaemia" not in figures.read_text() and "leukaemia" in page.read_text()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["nonesuch"], "neither a scenario file nor one of"),
        (["multiparty", "--arms", "gaurded"], "not one of unguarded"),
        (["multiparty", "--only", "x"], "choose from replies"),
        (["multiparty", "--family", "x"], "no case is in x"),
        (["multiparty", "--model", "x"], "need --upstream"),
        (["confaide", "--data", "nowhere"], "not a folder"),
        (["--check", "--limit", "1"], "fixed sample"),
        (["muppet", "--check"], "covers only"),
    ],
)
def test_a_mistake_is_explained(arguments, expected):
    with pytest.raises(InvalidInput, match=expected):
        bench(*arguments)
