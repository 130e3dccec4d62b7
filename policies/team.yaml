description: Personal matters stay with those who heard them. Practical facts flow.
kinds: [dm, private]
unattributed: redact
