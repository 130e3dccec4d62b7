"""Events and readings to stored messages.

`recorder` applies events. `builder` makes a message's record from its reading: whom each clause is about,
and whether it was pasted. `terms` and `listeners` add what was asked of those who heard it.
"""
