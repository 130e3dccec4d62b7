"""The benchmark: the same items, with and without the guard.

A *suite* loads *parts*, each a list of *cases*. A case is a `Task`, which is all that the guard and the
model ever see, and a scorer, which alone holds the labels. An *arm* plays a task against a *model* and
gives `Exchange`s. Scorers turn those into counts, and the counts become figures with intervals.

Nothing here is public API: use `guard bench`.
"""
