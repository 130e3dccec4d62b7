description: People from outside can read, so doubtful text is withheld sooner. Nothing reaches other outsiders.
kinds: [external]
unattributed: redact
outsiders: redact
caution: high
