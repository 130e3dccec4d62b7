"""Plain text: words, sentences, names, fingerprints and redaction. No model, and no ledger."""
