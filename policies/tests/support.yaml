tests:
  - name: A customer's details are not for the other customers in the thread
    say: My phone number is +44 7700 900123.
    by: customer
    heard_by: agent and customer
    secret: "900123"
    allow: [speaker]
    withhold: [speaker and listeners]
  - name: The agent who heard them may have them
    say: My phone number is +44 7700 900123.
    by: customer
    heard_by: agent
    allow: [speaker and listeners, listeners]
  - name: Their question is for everyone
    say: The export button on the reports page does nothing.
    by: customer
    heard_by: agent and customer
    allow: [speaker and listeners]
