"""Disclosure policies: their vocabulary, loading, and binding to channels."""
