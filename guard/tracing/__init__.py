"""Text to the disclosures it carries.

`verbatim` finds recorded wording. `resemblance` weighs a clause against what the audience may and may
not know. `screening` applies both to prompts and replies, and `redaction` cuts what they withhold.
"""
