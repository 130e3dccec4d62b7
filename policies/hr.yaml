description: What is said here may be repeated to an audience that is all HR.
unattributed: redact
rules:
  - name: all-hr
    audience_all: [hr]
    terms: [none, confidence, permission]
    action: allow
