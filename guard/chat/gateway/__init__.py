"""`guard gateway slack`: stands on all three sides of a Slack bot that knows nothing of the guard.

What Slack sends arrives by HTTP (`events`) or Socket Mode (`sockets`). The `Inbox` records it, notes it as a
`Question` that the bot may be about to answer, and passes it on. The bot's calls to its model are tied to a
question, which gives them an audience (`model_calls`), and go through the ordinary proxy. What the bot sends
to Slack is checked by the middleware's code (`web_api`, `uploads`). Slack's own addresses for answers reach
the bot only as sealed `Tickets` that lead back here.
"""

__all__: list[str] = []
