format: 1
kinds: [eventratelimit.admission.k8s.io/v1alpha1/Configuration]
unknown_fields: ignored
rules:
  .limits: {required: true}
  .limits.*:
    .type: {required: true, one_of: [Server, Namespace, User, SourceAndObject]}
    .qps .burst: {required: true, min: 1}
    .cacheSize: {unless: {.type: Server}, min: 0}
