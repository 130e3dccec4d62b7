"""Runs a suite: loads its parts, plays every case in every arm, and works out the figures."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version

from rich.console import Console
from rich.progress import track

from guard.bench.answers import Answers
from guard.bench.arms import Played, Player, Replays
from guard.bench.assisted import Replay, read_answers
from guard.bench.cases import Case, Part, spread, with_fewer_replies
from guard.bench.crowd import crowd_events
from guard.bench.data import Data, MissingData
from guard.bench.judge import judge
from guard.bench.models import LiveModel
from guard.bench.options import Arm, Options
from guard.bench.presidio import Masker
from guard.bench.proxy import Proxy
from guard.bench.results import ArmResult, PartResult, Report
from guard.bench.statistics import Scored
from guard.bench.suites import SPLIT_SUITES, Context, parts_of
from guard.bench.summary import Outcome, not_run, summarise, why_not
from guard.core.errors import InvalidInput
from guard.policy.loading import load_policies
from guard.reader import Reader, load_reader

PIPELINE = "Presidio's spaCy pipeline"
_NO_CASES = "it has no case in the chosen families"


def run(options: Options, reader: Reader | None = None, replays: Replays | None = None) -> Report:
    data = Data(options.data)
    answers = Answers(options.answers, options.export, data) if options.answers or options.export else None
    replay = None
    if options.assist_answers or options.assist_export:
        replay = Replay(read_answers([options.assist_answers] if options.assist_answers else []))
        options, replays = replace(options, assist=replay.options()), None
    revision = load_policies(options.policies).revision
    reader = reader or load_reader()
    parts = _chosen(parts_of(Context(options, data, partial(_sensitivity, reader))), options)
    loaded = [(part, *_load(part, options)) for part in parts]
    if options.families and not any(cases or reason != _NO_CASES for _, cases, reason in loaded):
        raise InvalidInput(f"--family: no case is in {', '.join(options.families)}")
    with ExitStack() as stack:
        live, judging = (
            stack.enter_context(closing(LiveModel(endpoint))) if endpoint else None
            for endpoint in (options.live, options.judge)
        )
        crowd = crowd_events(data, options.crowd) if options.crowd else []
        guarded = {"reply_check", "guarded"} & set(options.arms)
        opened = partial(Proxy, reader, options.policies, crowd, options.assist)
        proxy = stack.enter_context(closing(opened())) if guarded else None
        masker = Masker(options.spacy_model) if "presidio" in options.arms else None
        player = Player(live or answers, masker, proxy, options.samples, {} if replays is None else replays)
        results = [
            not_run(part, reason) if reason else _run_part(part, cases, player, judging, options)
            for part, cases, reason in loaded
        ]
    if answers:
        answers.export()
    if replay:
        replay.settle(options.assist_export)
    first = next((result for result in results if result.status == "ok"), None)
    return Report(
        suite=options.suite,
        made_at=datetime.now(UTC).isoformat(timespec="seconds"),
        version=version("chat-privacy-guard"),
        policy_revision=revision,
        reader=reader.version,
        settings=_settings(options),
        data=data.hashes,
        headline=first.name if first else None,
        arms={arm: _brief(result) for arm, result in (first or results[0]).arms.items()},
        parts={result.name: result for result in results},
    )


def _chosen(parts: Sequence[Part], options: Options) -> list[Part]:
    names = [part.name for part in parts]
    if unknown := sorted(set(options.only) - set(names)):
        raise InvalidInput(f"--only: there is no part {unknown[0]} here; choose from {', '.join(names)}")
    return [part for part in parts if part.name in (options.only or names)]


def _load(part: Part, options: Options) -> tuple[list[Case], str]:
    """The part's cases, or the reason why it cannot run."""
    if part.not_run:
        return [], part.not_run
    try:
        cases = part.load()
    except MissingData as error:
        return [], str(error)
    except (LookupError, TypeError, ValueError, SyntaxError, AttributeError) as error:
        fault = f"no field {error}" if isinstance(error, KeyError) else type(error).__name__
        raise InvalidInput(
            f"the data for {options.suite} {part.name} is not in its published format ({fault})"
        ) from None
    if not cases:
        return [], "its data holds no case"
    cases = [case for case in cases if not options.families or case.family in options.families]
    return cases, "" if cases else _NO_CASES


def _run_part(
    part: Part, cases: Sequence[Case], player: Player, judging: LiveModel | None, options: Options
) -> PartResult:
    chosen = [with_fewer_replies(case, options.replies) for case in spread(cases, options.limit)]
    arms = [arm for arm in options.arms if not why_not(part, arm)]
    if part.replayed and "guarded" in arms and "reply_check" not in arms:
        arms.append("reply_check")

    def scored(case: Case, arm: Arm) -> Outcome:
        try:
            # After minimising, the guard trusts that the model never saw what was cut. A replay did see it.
            played_as = "reply_check" if part.replayed and arm == "guarded" else arm
            played: Played = player.play(case, played_as, part.model)
        except InvalidInput as error:
            raise InvalidInput(f"the guard refused scenario {case.id}: {error}") from None
        rows = [Scored(case, exchange, case.score(exchange)) for exchange in played.exchanges]
        if judging and case.rubric and part.model != "none":
            for row in rows:
                row.scores.update(judge(judging, case.rubric, row.exchange.released))
        return Outcome(rows, played.failed, played.reason)

    # A case's arms run in turn, so that those with the same prompt share one reply from the cache.
    pool = ThreadPoolExecutor(options.concurrency)
    try:
        pending = pool.map(lambda case: {arm: scored(case, arm) for arm in arms}, chosen)
        console = Console(stderr=True)
        outcomes = list(
            track(pending, part.name, total=len(chosen), console=console, transient=console.is_terminal)
        )
    finally:
        pool.shutdown(cancel_futures=True)
    return summarise(part, player.live, outcomes, len(cases))


def _sensitivity(reader: Reader, text: str) -> float:
    return max((clause.personal for clause in reader.read(text)), default=0.0)


def _brief(result: ArmResult) -> ArmResult:
    return result.model_copy(update={"by_family": {}, "by_group_size": {}, "by_source": {}})


def _settings(options: Options) -> dict[str, str]:
    settings = {
        "split": options.suite in SPLIT_SUITES and options.split,
        "families": ", ".join(options.families),
        "limit": options.limit,
        "replies a case": options.replies,
        "other people's messages": options.crowd,
        "policies": "the user's own" if options.policies else "the presets",
        "assisted by": options.assist and options.assist.model,
        "samples": options.live and options.samples,
        "temperature": options.live and str(options.live.temperature),
        "max tokens": options.live and options.live.max_tokens,
        "judge": options.judge and options.judge.model,
        PIPELINE: "presidio" in options.arms
        and (options.spacy_model or "none, so patterns only").rpartition("/")[2],
    }
    return {name: str(value) for name, value in settings.items() if value}
