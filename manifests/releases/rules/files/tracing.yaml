format: 1
kinds:
  - apiserver.config.k8s.io/v1/TracingConfiguration
  - apiserver.config.k8s.io/v1beta1/TracingConfiguration
  - apiserver.config.k8s.io/v1alpha1/TracingConfiguration
assumes_kind: true
unknown_fields: ignored until 1.31
rules:
  .samplingRatePerMillion: {min: 0, max: 1000000}
  .endpoint:
    .:
      - when: {.: {pattern: '.*//.*'}}
        pattern: '(?i)(dns|unix|unix-abstract):.*'
        wanted: "HOST:PORT, or a dns, unix or unix-abstract URL"
      - unless: {.: {pattern: '.*//.*'}}
        pattern: '([^/?# ]*:\d*|[^/?# :]*|\[.*\]|.*@.*)([/?#].*)?'
        wanted: "HOST:PORT, such as localhost:4317"
