# The usual form of the file, to which admission.yaml leads.
format: 1
kinds: [apiserver.config.k8s.io/v1/AdmissionConfiguration, apiserver.k8s.io/v1alpha1/AdmissionConfiguration]
unknown_fields: ignored until 1.31
rules:
  .plugins.*.name: {one_of: [table.plugins], unique: true, severity: warning}
  # Only a plugin that is on reads its configuration. An embedded one wins over `path`.
  .plugins.*:
    .:
      - unless: {.name: [--disable-admission-plugins.*], --admission-control: set}
        .configuration:
          - {when: {.name: PodSecurity}, document: pod-security}
          - {when: {.name: ResourceQuota}, document: resource-quota}
          - {when: {.name: [MutatingAdmissionWebhook, ValidatingAdmissionWebhook]}, document: admission-webhook}
        .path:
          - {when: {.name: PodSecurity}, unless: [.configuration], file: pod-security}
          - {when: {.name: ResourceQuota}, unless: [.configuration], file: resource-quota}
          - when: {.name: [MutatingAdmissionWebhook, ValidatingAdmissionWebhook]}
            unless: [.configuration]
            file: admission-webhook
      - when: {.name: [--enable-admission-plugins.*]}
        .configuration:
          - {when: {.name: [EventRateLimit, ImagePolicyWebhook]}, unless: [.path], required: true, hint: give it or `path`}
          - {when: {.name: EventRateLimit}, document: event-rate-limit}
          - {when: {.name: ImagePolicyWebhook}, document: image-policy}
          - {when: {.name: PodTolerationRestriction}, document: pod-tolerations}
        .path:
          - {when: {.name: EventRateLimit}, unless: [.configuration], file: event-rate-limit}
          - {when: {.name: ImagePolicyWebhook}, unless: [.configuration], file: image-policy}
          - {when: {.name: PodTolerationRestriction}, unless: [.configuration], file: pod-tolerations}
          - {unless: [.configuration], file: any}
