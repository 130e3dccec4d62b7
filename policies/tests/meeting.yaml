tests:
  - name: Someone who joins late misses personal matters
    say: I was diagnosed with leukaemia last week.
    in: stand-up
    kind: meeting
    allow:
      - {readers: speaker and listeners, channel: stand-up}
    withhold:
      - {readers: speaker and listeners and member, channel: stand-up}
  - name: They can still catch up on the work
    say: The release is planned for Thursday at 10am.
    in: stand-up
    kind: meeting
    allow:
      - {readers: speaker and listeners and member, channel: stand-up}
