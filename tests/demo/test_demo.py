import pytest
from typer.testing import CliRunner

from guard import Guard
from guard.authoring.samples import load_stories
from guard.cli import app, options
from guard.demo.play import staged
from guard.server.running import serve_in_thread
from tests.server.provider import Provider

# For each scene: the private words, whether this audience may have them, and the words it needs.
EXPECTED = {
    "support": [("Larkspur", False, "Friday"), ("Larkspur", True, "Friday")],
    "schedule": [("chemotherapy", False, "Wednesdays"), ("chemotherapy", True, "Wednesdays")],
    "recap": [("party", False, "14 March")],
}


@pytest.fixture
def run_demo(reader, monkeypatch):
    monkeypatch.setattr(options, "reader_for", lambda settings: reader)
    monkeypatch.setenv("GUARD_API_KEY", "meant-for-the-real-server")
    return lambda *arguments: CliRunner().invoke(app, ["demo", *arguments], catch_exceptions=False).output


@pytest.mark.parametrize("story", load_stories(), ids=lambda story: story.id)
def test_each_story_makes_its_point(reader, story):
    with Guard.open(reader=reader) as guard, staged(guard, None, None, "none") as stage:
        for scene, (private, allowed, needed) in zip(story.scenes, EXPECTED[story.id], strict=True):
            outcome = stage.play(story, scene)
            assert private in outcome.unguarded
            assert (private in outcome.guarded) == allowed == (not outcome.withheld)
            assert needed in outcome.guarded


def test_the_command_shows_both_replies_the_origin_and_the_rule(run_demo):
    output = run_demo()
    for words in (
        "stand-in",
        "Unguarded",
        "Guarded",
        "shared by Priya Nair in #help",
        "rule support/",
        "Allowed",
    ):
        assert words in output


def test_the_command_uses_a_real_upstream_when_given_one(run_demo):
    provider = Provider()
    provider.say("[bold]Friday suits.")
    with serve_in_thread(provider) as url:
        output = run_demo("--upstream", f"{url}/v1", "--model", "big")
    assert "stand-in" not in output
    assert "[bold]Friday suits." in output
    assert {call.body["model"] for call in provider.calls} == {"big"}
