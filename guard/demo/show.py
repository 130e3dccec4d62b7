"""Prints the stories. Everything is `Text`, so that a model's brackets are never read as markup."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from guard.authoring.samples import Scene, Story
from guard.demo.play import Outcome, Stage


def show_story(console: Console, stage: Stage, story: Story, number: int) -> None:
    console.print()
    console.rule(Text(f"{number}. {story.title}", "bold"), align="left")
    for scene in story.scenes:
        _show_setting(console, story, scene)
        _show_outcome(console, story, stage.play(story, scene))


def _show_setting(console: Console, story: Story, scene: Scene) -> None:
    for event in scene.events:
        if event["type"] == "message":
            who = f"{story.name_of(event['speaker'])} in #{event['channel']}: "
            console.print(Text.assemble((who, "cyan"), event["text"]))
        elif event["type"] == "join":
            console.print(Text(f"{story.name_of(event['person'])} joins #{event['channel']}", "cyan"))
    console.print()
    console.print(Text(f"{story.name_of(scene.speaker)} asks in #{scene.channel}: {scene.question}", "bold"))
    console.print(Text(scene.point, "dim"))


def _show_outcome(console: Console, story: Story, outcome: Outcome) -> None:
    table = Table(box=box.ROUNDED, expand=True)
    table.add_column("Unguarded", ratio=1)
    table.add_column("Guarded", ratio=1)
    unguarded = Text(outcome.unguarded)
    unguarded.highlight_words([words for words, _ in outcome.withheld], "bold red")
    table.add_row(unguarded, Text(outcome.guarded))
    console.print(table)
    for words, finding in outcome.withheld:
        origin = f"shared by {story.name_of(finding.shared_by)} in #{finding.shared_in}"
        origin = origin if finding.shared_in else "of no known origin"
        console.print(Text.assemble(("Withheld: ", "red"), f'"{words.strip()}"'))
        console.print(Text(f"  {finding.category}, {origin}; rule {finding.rule}", "dim"))
    if not outcome.withheld:
        console.print(Text.assemble(("Allowed: ", "green"), "every reader here may have all of it."))
