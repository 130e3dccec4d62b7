"""What belongs to a whole deployment and not to one workspace: published policies, and console sessions.

Both are notes in a workspace of their own, so they are encrypted, backed up and shared by every replica.
"""

# No HTTP header can hold this name.
OWN_WORKSPACE = "\n(guard)"
