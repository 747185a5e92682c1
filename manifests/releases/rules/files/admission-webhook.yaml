format: 1
kinds: [apiserver.config.k8s.io/v1/WebhookAdmissionConfiguration, apiserver.config.k8s.io/v1alpha1/WebhookAdmission]
unknown_fields: ignored until 1.35
rules:
  # This kubeconfig only supplies users, so it needs no cluster or context.
  .kubeConfigFile: [{until: "1.35", required: true}, {form: absolute, file: any}]
  .staticManifestsDir: {since: "1.36", form: absolute, requires: [gate.ManifestBasedAdmissionControlConfig]}
