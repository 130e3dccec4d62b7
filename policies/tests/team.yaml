tests:
  - name: A personal matter stays with those who heard it
    say: I was diagnosed with leukaemia last week.
    secret: leukaemia
    allow: [speaker, speaker and listeners]
    withhold: [member, speaker and listeners and member, manager, guest]
  - name: Rewording does not free it
    say: I'm pregnant.
    kind: dm
    repeat: Maya is pregnant.
    withhold: [speaker and member]
  - name: A practical fact flows
    say: The release is planned for Thursday at 10am.
    allow: [member, {readers: member, kind: public}]
