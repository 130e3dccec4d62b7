tests:
  - name: It may reach the rest of HR, and nobody else
    say: I was diagnosed with leukaemia last week.
    heard_by: hr
    secret: leukaemia
    allow: [hr, hr and hr and speaker]
    withhold: [manager, hr and manager, {readers: hr, kind: public}]
  - name: Only what was said under this policy may
    say: I was diagnosed with leukaemia last week.
    policy: team
    withhold:
      - {readers: hr, policy: hr}
