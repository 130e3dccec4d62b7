"""Help with writing policies: explanations, story tests, starter files and sample stories."""
