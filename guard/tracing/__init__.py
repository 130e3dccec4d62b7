"""Text to the disclosures it carries.

Text is withheld for one of five reasons, tested in this order. Its topic is never one.

1. It quotes a restricted message: `verbatim` finds the wording, and `origins` decides by where it was said.
2. It holds a withheld identifier: `identifiers`.
3. It retells a secret: `candidates` finds the few that it could, and `retelling` is the model that says.
4. It falls in a policy's own category, or
5. it says something personal about a particular person, with no `support` that the audience may know.

`screen` turns sentences into `claims`, and `judge` applies the last three tests to each. `verdicts` says
whether a stored clause may reach this audience. `prompt` and `reply` are the two ways in.
"""
