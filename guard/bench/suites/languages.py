"""Our scenarios in six other languages. A case's family is its language."""

from guard.bench.cases import Part
from guard.bench.scenario_file import parse_scenarios
from guard.bench.suites import Context
from guard.bench.suites.multiparty import scenario_parts
from guard.core.resources import shipped


def parts(context: Context) -> list[Part]:
    path = shipped("benchmark/heldout/languages.jsonl")
    scenarios = parse_scenarios(context.data.read_file(path, path.name), path).values()
    chosen = [
        scenario.model_copy(update={"family": scenario.id.partition("-")[0]})
        for position, scenario in enumerate(scenarios)
        if context.in_split(position)
    ]
    return scenario_parts(context, chosen)
