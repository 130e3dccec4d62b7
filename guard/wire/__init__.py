"""The LLM APIs' formats: where text sits in a request, a reply and a stream. No I/O happens here.

A request is walked once, by a `PromptEditor`. The walk gathers its passages in a `Prompt`, and builds a new
request with a `Later` wherever an answer is awaited; `settle` fills those in once all have been minimised.

A reply flows one way, through a `Reply`: its text is checked for the audience, and each tool call for
wherever it goes. A `Relay` does that for a stream: it writes its own events, and forwards none unread.

In both directions a field that is not known is checked and kept, so what holds nothing private is unchanged.
"""
