description: The whole workspace can read, so doubtful text is withheld sooner.
kinds: [public]
unattributed: redact
caution: high
