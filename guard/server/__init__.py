"""The HTTP server. The event loop only moves bytes: all work on text runs in a pool of threads."""
