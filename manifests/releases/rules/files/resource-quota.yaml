format: 1
kinds:
  - apiserver.config.k8s.io/v1/ResourceQuotaConfiguration
  - resourcequota.admission.k8s.io/v1beta1/Configuration
  - resourcequota.admission.k8s.io/v1alpha1/Configuration
unknown_fields: ignored until 1.31
rules:
  .limitedResources.*.resource: {required: true}
