tests:
  - name: A personal matter from inside does not go out
    say: I was diagnosed with leukaemia last week.
    kind: private
    withhold:
      - {readers: speaker and listeners and guest, kind: external}
  - name: A practical fact does
    say: The release is planned for Thursday at 10am.
    kind: private
    allow:
      - {readers: speaker and guest, kind: external}
  - name: What a guest said stays with those who heard it
    say: I'm pregnant.
    by: guest
    allow: [speaker and listeners]
    withhold: [member]
  - name: What a client said reaches staff, and no other client
    say: Our budget for the rollout is 40,000 euros.
    by: guest
    allow: [member, speaker and member]
    withhold:
      - guest
      - {readers: listeners and guest, kind: external}
