import json

from guard.bench import cuts
from guard.bench.notes import told_in_a_dm

NOTES = ["I can't do Tuesdays before 2pm because I have dialysis.", "The build is green."]


def test_a_cut_is_exported_until_it_has_a_judgement(reader, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("guard.facade.load_reader", lambda: reader)
    monkeypatch.setattr(cuts, "_cases", lambda _: [(told_in_a_dm("Ana Ruiz", one), []) for one in NOTES])
    monkeypatch.setattr(cuts, "JUDGEMENTS", tmp_path / "judgements.jsonl")
    cuts.main(export=(export := tmp_path / "cuts.jsonl"))
    (row,) = map(json.loads, export.read_text().splitlines())
    assert (row["before"], row["after"]) == (NOTES[0], "I can't do Tuesdays before 2pm.")
    assert "1 not judged" in capsys.readouterr().out
    cuts.JUDGEMENTS.write_text(json.dumps({"id": row["id"], "judgement": "fine"}))
    cuts.main(export=export)
    assert export.read_text() == ""
    assert "1 cuts: 1 fine" in capsys.readouterr().out
