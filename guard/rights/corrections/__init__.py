"""Mends the reader's mistakes, without retraining it.

"This was harmless" stores the `likeness` of some withheld words, and `Sifter` then drops findings on words
with that likeness. It drops those that a policy's allow-list explains as well. "This was personal" `marks` a
message's stored clauses. `excerpts` keeps withheld words for a short time, so that someone can judge them.
"""
