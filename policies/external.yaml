description: People from outside can read, so doubtful text is withheld sooner.
kinds: [external]
unattributed: redact
caution: high
