description: Nothing reaches anyone who could not read it, not even practical facts.
unattributed: redact
practical: redact
caution: highest
rules:
  - name: customer-details
    subject_role: [customer, guest]
    audience_beyond: [agent]
    action: redact
