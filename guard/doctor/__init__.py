"""`guard doctor`: looks at a deployment as it is configured, changes nothing, and says what to fix."""

__all__: list[str] = []
