format: 1
kinds:
  - pod-security.admission.config.k8s.io/v1/PodSecurityConfiguration
  - pod-security.admission.config.k8s.io/v1beta1/PodSecurityConfiguration
  - pod-security.admission.config.k8s.io/v1alpha1/PodSecurityConfiguration
rules:
  .defaults.enforce .defaults.audit .defaults.warn: {one_of: [privileged, baseline, restricted]}
  .defaults.enforce-version .defaults.audit-version .defaults.warn-version:
    {pattern: 'latest|v1\.(0|[1-9]\d*)', wanted: "`latest` or a minor release, such as v1.34"}
  .exemptions.namespaces.*: {required: true, unique: true, form: label}
  .exemptions.runtimeClasses.*: {required: true, unique: true, form: subdomain}
  .exemptions.usernames.*: {required: true, unique: true}
