"""The values that every layer shares: people, channels, audiences, messages, grants, events and results."""
