format: 1
rules:
  # Releases up to 1.31 ignore the API version.
  .:
    - {since: "1.32", document: egress-fields}
    - {until: "1.31", when: {.apiVersion: [apiserver.k8s.io/v1beta1, apiserver.k8s.io/v1alpha1]}, document: egress-fields}
  .kind:
    until: "1.31"
    unless: {.apiVersion: [apiserver.k8s.io/v1beta1, apiserver.k8s.io/v1alpha1]}
    required: true
    one_of: [EgressSelectorConfiguration]
