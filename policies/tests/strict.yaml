tests:
  - name: Even a practical fact stays with those who heard it
    say: The release is planned for Thursday at 10am.
    allow: [speaker and listeners]
    withhold: [member]
  - name: Nor does one come in from elsewhere
    say: The release is planned for Thursday at 10am.
    policy: team
    withhold:
      - {readers: member, policy: strict}
  - name: A customer's details are not for other customers
    say: My phone number is +44 7700 900123.
    by: customer
    heard_by: agent and customer
    withhold: [speaker and listeners]
