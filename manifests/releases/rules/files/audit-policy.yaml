format: 1
kinds: [audit.k8s.io/v1/Policy]
unknown_fields: ignored
rules:
  .rules: {required: true}
  .rules.*:
    .level: {required: true, one_of: [None, Metadata, Request, RequestResponse]}
