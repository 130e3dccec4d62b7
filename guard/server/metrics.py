"""Prometheus metrics. No label holds a workspace, a channel, a person or a category."""

from collections.abc import Callable, Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from guard.assist.service import Status

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)


class _AssistCollector(Collector):
    def __init__(self, status: Callable[[], Status | None]) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        if (status := self._status()) is None:
            return
        texts = CounterMetricFamily("guard_assist_texts", "Texts for assisted reading", labels=["outcome"])
        for outcome, count in status.texts.items():
            texts.add_metric([outcome], count)
        yield texts
        yield CounterMetricFamily("guard_assist_tokens", "Tokens used by assisted reading", status.tokens)
        left = max(status.daily_tokens - status.tokens_today, 0)
        yield GaugeMetricFamily("guard_assist_tokens_left", "Tokens left of today's budget", left)


class Metrics:
    def __init__(self, assist_status: Callable[[], Status | None]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(_AssistCollector(assist_status))
        self.requests = Counter("guard_requests", "Requests answered", ["route", "status"], registry=registry)
        self.seconds = Histogram(
            "guard_request_seconds", "Time to answer in full", ["route"], buckets=_SECONDS, registry=registry
        )
        self.in_flight = Gauge("guard_requests_in_flight", "Requests being answered", registry=registry)
        self.decisions = Counter("guard_decisions", "Decisions made", ["stage", "action"], registry=registry)
        self.events = Counter("guard_events", "Events accepted", registry=registry)
        self.unfinished_calls = Counter(
            "guard_unfinished_calls", "LLM calls ended by an error or a disconnect", registry=registry
        )
