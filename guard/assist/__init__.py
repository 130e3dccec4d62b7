"""Assisted reading: the operator's own LLM reads restricted text before a wider audience is shown it.

`wanted` picks a prompt's texts by where they were said, never by how they look. `service` sends them in
batches, as `question` words it, within the `budget`. `answer` checks what comes back, and `marking` turns it
into the clauses that the rest of the guard already decides on. A message's reading is stored on the message,
and any other text's in `kept`. Last, `rewording` puts the shareable wording in place of what was withheld.
"""
