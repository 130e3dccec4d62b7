description: Someone who joins late does not learn personal matters raised before they came.
kinds: [meeting]
unattributed: redact
