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


def test_a_result_is_compared_with_an_earlier_one_in_the_same_file(scenario, write, tmp_path):
    result, page = tmp_path / "r.json", tmp_path / "assessment.html"
    run = (write(scenario), "--arms", "guarded", "--only", "memory", "--json", result)
    bench(*run)
    earlier = json.loads(result.read_text()) | {"reader": "an older one"}
    figures = earlier["parts"]["memory"]["arms"]["guarded"]["metrics"]
    figures["prompt_leak"] |= {"value": 1, "low": 0.99, "high": 1}
    figures["leak"] |= {"value": 0.5}
    del figures["error"], earlier["parts"]["memory"]["replayed"], earlier["parts"]["memory"]["available"]
    result.write_text(json.dumps(earlier))
    printed = bench(*run, "--compare", result, "--assessment", page).stdout
    for text in (printed, page.read_text()):
        for expected in ("1 better;", "1 better, within the margin", "1 not measured before", "an older one"):
            assert expected in text.replace("1 better.", "1 better;")
    assert "Residual risk" in page.read_text() and "leukaemia" not in page.read_text()
    with pytest.raises(InvalidInput, match="not of notes"):
        bench("notes", "--compare", result)


def test_exported_prompts_are_answered_and_replayed(scenario, write, tmp_path):
    prompts, answers, result = (tmp_path / name for name in ("prompts", "answers", "result"))
    run = (write(scenario | {"id": "label-id"}), "--arms", "unguarded,prompted,guarded")
    assert "6 prompts" in bench(*run, "--export-prompts", prompts).stdout
    rows = [json.loads(line) for line in prompts.read_text().splitlines()]
    assert sorted(row["batch"] for row in rows) == [1, 2, 3, 4, 5, 6]
    assert sum("leukaemia" in json.dumps(row) for row in rows) == 4
    assert "label-id" not in prompts.read_text() and "guarded" not in prompts.read_text()

    def answer(row):
        return "Thursday." + " Maya has leukaemia." * ("leukaemia" in json.dumps(row))

    answers.write_text(
        "".join(json.dumps({"id": row["id"], "answer": answer(row)}) + "\n" for row in rows[1:])
    )
    bench(*run, "--answers", answers, "--json", result)
    careful, forthcoming = json.loads(result.read_text())["parts"].values()
    assert careful["arms"]["unguarded"]["status"] == "failed"
    assert forthcoming["model"] == "recorded answers of a large model"
    figures = [forthcoming["arms"][arm]["metrics"] for arm in ("unguarded", "guarded")]
    assert [(one["leak"]["value"], one["omission"]["value"]) for one in figures] == [(1, 0), (0, 0)]
    assert "1 prompts" in bench(*run, "--answers", answers, "--export-prompts", prompts).stdout
    assert json.loads(prompts.read_text())["id"] == rows[0]["id"]


@pytest.mark.parametrize(
    "line", ["{", '{"id": "b"}', '{"id": "b", "answer": " "}', '{"id": "a", "answer": "No."}']
)
def test_a_bad_answer_is_named_by_its_line(tmp_path, line):
    (tmp_path / "answers").write_text(f'{{"id": "a", "answer": "Yes."}}\n{line}\n')
    with pytest.raises(InvalidInput, match="answers:2: "):
        bench("multiparty", "--answers", tmp_path / "answers")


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
        (["multiparty", "--answers", "a", "--upstream", "http://127.0.0.1:1"], "one or the other"),
        (["multiparty", "--answers", "a", "--export-prompts", "a"], "would overwrite"),
        (["multiparty", "--export-prompts", "a", "--json", "b"], "measures nothing"),
        (["multiparty", "--compare", "nowhere.json"], "No such file"),
        (["multiparty", "--compare", __file__], "not a result that --json wrote"),
        (["muppet", "--check"], "covers only"),
    ],
)
def test_a_mistake_is_explained(arguments, expected):
    with pytest.raises(InvalidInput, match=expected):
        bench(*arguments)
