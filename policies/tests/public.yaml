tests:
  - name: What was said in public is open to members, but not to guests elsewhere
    say: I'm pregnant.
    allow: [member, {readers: member, kind: public}]
    withhold: [member and guest]
  - name: A public channel has more readers than its members
    say: I was diagnosed with leukaemia last week.
    kind: private
    withhold:
      - {readers: speaker and listeners, kind: public}
