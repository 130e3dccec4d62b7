"""An agent's tools. A call is text with a destination, and a result is text with an origin.

`destinations` works out who will read a call, so that it can be checked for them. `results` decides what
of a result may reach a prompt, and records it as said in a channel of the tool's own.
"""
