format: 1
rules:
  # The API server still reads this early name of the kind, which no release's table lists.
  .: {unless: {.kind: EncryptionConfig}, document: encryption-fields}
  .apiVersion: {when: {.kind: EncryptionConfig}, required: true, one_of: [v1]}
