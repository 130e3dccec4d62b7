"""Prometheus metrics. No label holds a workspace, a channel, a person or a category."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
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
