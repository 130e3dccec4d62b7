description: A customer's personal details are for that customer and agents only.
unattributed: redact
rules:
  # Whoever is not known to be staff counts as a customer, so a missing role exposes nobody.
  - name: customer-details
    subject_not: [agent, manager, hr]
    audience_beyond: [agent]
    action: redact
