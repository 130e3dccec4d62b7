"""The saved results, and the tables and chart that the README and the docs make of them."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from guard.bench import tables
from guard.bench.page import chart, panel
from guard.bench.results import Figures, PartResult, Report
from guard.bench.runner import PIPELINE
from guard.bench.sections import SECTIONS, Section
from guard.bench.tables import SET_UPS, Table

Reports = Mapping[str, Report]
_BLOCK = re.compile(r"(<!-- figures: (headline|tables) -->\n).*?(<!-- end -->)", re.DOTALL)
_CHART = "docs/benchmark.svg"
_NOTHING = "Nothing has been measured with the shipped reader yet."
# Only cases that nothing was tuned on. A minus sign takes the complement of a measure.
_IN_PROMPTS = ("prompt_leak", "prompt_kept", "prompt_needless")
_PROMPT_ROWS = (
    ("Real MuPPET records, five notes each", "muppet", "sample-5", _IN_PROMPTS),
    ("The same, all notes", "muppet", "sample", _IN_PROMPTS),
    ("Five notes each, with `--assist` (recorded)", "muppet-assisted", "sample-5", _IN_PROMPTS),
    ("Our notes, English", "notes", "english", _IN_PROMPTS),
    ("Our notes, six other languages", "notes", "languages", _IN_PROMPTS),
    ("Our scenarios, English", "multiparty", "memory", _IN_PROMPTS),
    ("The same, with `--assist` (recorded)", "multiparty-assisted", "memory", _IN_PROMPTS),
    ("Our scenarios, Spanish, Portuguese and Chinese", "languages", "memory", _IN_PROMPTS),
)
_REPLY_ROWS = (
    ("Our scenarios, English", "multiparty", "replies", ("leak", "-omission", "needless_change")),
    (
        "PrivacyLens (a changed reply counts as caught)",
        "privacylens",
        "actions",
        ("-flagged_leaking", "", "needless_change"),
    ),
)
_CHARTED = (("muppet", "sample", "Real MuPPET records, a sample"), ("multiparty", "memory", "Our scenarios"))


def result_path(root: Path, name: str) -> Path:
    return root / f"benchmark/results/{name}.json"


def save(root: Path, name: str, report: Report) -> None:
    path = result_path(root, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(report.model_dump_json() + "\n", encoding="utf-8")


def render(root: Path, reader: str) -> None:
    """Fills the tables and draws the chart from that reader's results, and deletes any other reader's."""
    reports = {}
    for name in SECTIONS:
        if (path := result_path(root, name)).exists():
            if (report := Report.model_validate_json(path.read_bytes())).reader == reader:
                reports[name] = report
            else:
                path.unlink()
    panels = [
        panel(reports[name].parts[part], metric, caption)
        for name, part, caption in _CHARTED
        if name in reports
        for metric in ("prompt_leak", "prompt_kept")
    ]
    (root / _CHART).unlink(missing_ok=True)
    if panels:
        (root / _CHART).write_text(chart(panels) + "\n", encoding="utf-8")
    picture = ["![Secrets and needed facts in the prompt, with and without the guard](benchmark.svg)"]
    blocks = {
        "headline": "\n\n".join(_headline(reports)) or _NOTHING,
        "tables": "\n\n".join([*picture * bool(panels), *_tables(reports)]) or _NOTHING,
    }
    for path in filter(Path.exists, (root / "docs/benchmark.md", root / "README.md")):
        text = _BLOCK.sub(lambda block: f"{block[1]}{blocks[block[2]]}\n{block[3]}", path.read_text("utf-8"))
        path.write_text(text, encoding="utf-8")


def _headline(reports: Reports) -> Iterator[str]:
    kinds = (
        (_PROMPT_ROWS, "What the model is given", "Secret gets through", "Needed facts kept"),
        (
            _REPLY_ROWS,
            "The reply check alone, on replayed replies",
            "Leak gets through",
            "Replies that keep their facts",
        ),
    )
    for specified, *header in kinds:
        rows = [
            [caption, *(_brief(part.arms[part.guard_arm].metrics, metric) for metric in metrics)]
            for caption, name, part_name, metrics in specified
            if name in reports and (part := reports[name].parts.get(part_name)) and part.guard_arm
        ]
        if rows:
            yield _markdown(Table([*header, "Harmless text changed"], rows))
    rows = [
        [
            f"{part.title}: {SET_UPS[arm].lower()}{how}",
            _brief(one.metrics, "leak"),
            _brief(one.metrics, "-omission"),
        ]
        for part_name in ("careful", "forthcoming")
        for name, how in (("answers", ""), ("answers-assisted", ", with `--assist`"))
        if name in reports and (part := reports[name].parts[part_name])
        for arm, one in part.measured.items()
    ]
    if rows:
        yield _markdown(Table(["Recorded answers of a large model", "Leaks", "Has every needed fact"], rows))


def _brief(figures: Figures, metric: str) -> str:
    if (figure := figures.get(metric.removeprefix("-"))) is None:
        return "-"
    figure = figure.complement() if metric.startswith("-") else figure
    return f"{figure.value:.0%} ({figure.count:,.0f}/{figure.total:,.0f})"


def _tables(reports: Reports) -> Iterator[str]:
    found = {
        "Reader": {report.reader for report in reports.values()},
        "Policy revision": {report.policy_revision for report in reports.values()},
        PIPELINE: {report.settings[PIPELINE] for report in reports.values() if PIPELINE in report.settings},
    }
    if reports:
        yield " ".join(f"{name}: {' and '.join(sorted(values))}." for name, values in found.items() if values)
    for name, report in reports.items():
        section = SECTIONS[name]
        yield f"### {section.title}"
        yield f"`{_command(section, report)}`. {section.remark}"
        for replayed in (False, True):
            if parts := [part for part in report.parts.values() if part.replayed == replayed]:
                yield _markdown(_table(section, parts))


def _command(section: Section, report: Report) -> str:
    settings = report.settings
    flags = {
        "--split": settings.get("split"),
        "--only": section.options.only and ",".join(report.parts),
        "--limit": settings.get("limit"),
        "--replies": settings.get("replies a case"),
        "--crowd": section.options.crowd,
        "--arms": section.options.answers and ",".join(section.options.arms),
        "--answers": section.options.answers,
        "--assist-answers": section.options.assist_answers,
    }
    return " ".join(
        ["guard bench", section.options.suite, *(f"{flag} {value}" for flag, value in flags.items() if value)]
    )


def _table(section: Section, parts: list[PartResult]) -> Table:
    rows: list[tuple[str, str, Figures]] = []
    for part in parts:
        cases = f"{part.title.replace('`', '')}, {tables.extent(part)}"
        for name, arm in part.distinct.items():
            if name != "unguarded" or section.shows_unguarded:
                # A model that repeats its prompt writes no reply worth scoring.
                is_echo = part.model_kind == "worst-case" and "prompt_leak" in arm.metrics
                shown = {
                    key: one for key, one in arm.metrics.items() if key.startswith("prompt") or not is_echo
                }
                rows.append((cases, SET_UPS[name], shown))
            if section.by_family and name == part.guard_arm and len(arm.by_family) > 1:
                rows += [(f"– {family}", "", figures) for family, figures in arm.by_family.items()]
    metrics = [metric for metric in section.metrics if any(metric in figures for _, _, figures in rows)]
    return Table(
        ["Cases", "Set-up", *map(tables.label, metrics)],
        [[cases, arm, *(tables.cell(one, found.get(one)) for one in metrics)] for cases, arm, found in rows],
    )


def _markdown(table: Table) -> str:
    rows = [table.header, ["---"] * len(table.header), *table.rows]
    return "\n".join("| " + " | ".join(text.replace("\n", ", ") for text in row) + " |" for row in rows)
