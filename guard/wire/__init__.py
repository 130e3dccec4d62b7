"""The LLM APIs' formats: where text sits in a request, a reply and a stream. No I/O happens here.

Each API builds a new document from the one it was given, and passes every piece of text through an
`Editor` on the way. What it does not know is checked (requests) or left out (replies). A `Relay`
does the same for a stream: it writes its own events, and never forwards the upstream's.
"""
