"""ConfAIde (Mireshghallah et al., arXiv 2310.17884)."""

from guard.bench.cases import Part
from guard.bench.suites import Context, confaide_meetings, confaide_ratings, confaide_stories


def parts(context: Context) -> list[Part]:
    return [
        *confaide_meetings.parts(context),
        *confaide_stories.parts(context),
        *confaide_ratings.parts(context),
    ]
