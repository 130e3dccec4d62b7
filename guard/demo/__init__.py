"""Three short stories, played through the real proxy."""
