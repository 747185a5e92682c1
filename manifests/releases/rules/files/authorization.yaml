format: 1
kinds:
  - apiserver.config.k8s.io/v1/AuthorizationConfiguration
  - apiserver.config.k8s.io/v1beta1/AuthorizationConfiguration
  - apiserver.config.k8s.io/v1alpha1/AuthorizationConfiguration
rules:
  .authorizers:
    - {required: true}
    - when: [probe.path]
      requires: {.authorizers.*.type: [RBAC, ABAC, Webhook, AlwaysAllow]}
      hint: nothing else allows the kubelet's probes, so it would kill the pod; add an RBAC authorizer
    - when: {.authorizers.*.type: [ABAC, Webhook]}
      unless: {.authorizers.*.type: AlwaysAllow}
      requires: {.authorizers.*.type: RBAC}
      severity: warning
      hint: the control plane and the kubelet's probes get their rights from RBAC, so add an RBAC authorizer
    - unless: {.authorizers.*.type: AlwaysAllow}
      requires: {.authorizers.*.type: Node}
      severity: warning
      hint: kubelets get their rights from the Node authorizer, so add one
  .authorizers.*.name: {required: true, unique: true, form: subdomain}
  .authorizers.*.type: {required: true, one_of: [ABAC, AlwaysAllow, AlwaysDeny, Node, RBAC, Webhook]}
  --authorization-policy-file: {when: {.authorizers.*.type: ABAC}, required: true}
  .authorizers.*:
    # Names are unique, so this also keeps every type but Webhook from repeating.
    .name:
      unless: {.type: {none_of: [ABAC, AlwaysAllow, AlwaysDeny, Node, RBAC]}}
      one_of: [.type.@lowercase]
      hint: only a webhook has a name of its own; write the type in lower case
    .webhook:
      - {unless: {.type: Webhook}, written: false, hint: "remove it, or write `type: Webhook`"}
      - when: {.type: Webhook}
        required: true
        .timeout: {required: true, above: 0s, max: 30s}
        .authorizedTTL .unauthorizedTTL: {min: 0s}
        .subjectAccessReviewVersion: {required: true, one_of: [v1, v1beta1]}
        .matchConditionSubjectAccessReviewVersion: [{one_of: [v1]}, {when: [.matchConditions], required: true}]
        .failurePolicy: {required: true, one_of: [NoOpinion, Deny]}
        .connectionInfo.type: {required: true, one_of: [KubeConfigFile]}
        .connectionInfo.kubeConfigFile:
          {when: {.connectionInfo.type: KubeConfigFile}, required: true, form: absolute, file: webhook-kubeconfig}
        .matchConditions.@count: {max: 64}
        .matchConditions.*.expression:
          required: true
          unique: true
          form: cel
          not: {pattern: '\s*request(\.\w+)*\s*', wanted: a bare field}
          # Only the name at the start is checked, since a macro may declare later ones.
          .:
            when: {.: {pattern: '[\s!(]*[a-z]\w*(\.\w+\s*([.=!<>&|+].*)?)?\s*'}}
            pattern: '[\s!(]*(request\.(user|groups|uid|extra|resourceAttributes|nonResourceAttributes)|true|false)\b.*'
            wanted: a condition on a field of `request`, such as request.user or request.resourceAttributes
