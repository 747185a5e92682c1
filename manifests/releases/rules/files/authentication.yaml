format: 1
kinds:
  - apiserver.config.k8s.io/v1/AuthenticationConfiguration
  - apiserver.config.k8s.io/v1beta1/AuthenticationConfiguration
  - apiserver.config.k8s.io/v1alpha1/AuthenticationConfiguration
rules:
  .anonymous:
    - {requires: [gate.AnonymousAuthConfigurableEndpoints], hint: "turn the gate on, or remove `anonymous`"}
    - {excludes: {--anonymous-auth: {written: true}}}
    - .conditions: {requires: [.enabled]}
      .enabled:
        when: [probe.path]
        unless: [.conditions]
        set: true
        hint: the kubelet's probes are anonymous, so it would kill the pod; enable it for /livez and /readyz
  probe.path:
    when: [.anonymous.enabled, .anonymous.conditions]
    one_of: [.anonymous.conditions.*.path]
    hint: the kubelet's probes are anonymous, so it would kill the pod; allow /livez and /readyz
  .anonymous.conditions:
    when: {probe.path: [.anonymous.conditions.*.path]}
    requires: {.anonymous.conditions.*.path: /readyz}
    severity: warning
    hint: the readiness probe is anonymous, so the pod would never be ready; allow /readyz
  .jwt.@count: {max: 64}
  .jwt.*.issuer.url .jwt.*.issuer.discoveryURL:
    unique: true
    pattern: '(?i)https:(//([^/?#@ ]*:\d*|[^/?#@ :]*|\[[^/]*\])(/[^?#]*)?|/?[^/?#][^?#]*)\??#?'
    wanted: an https URL with no user, query or fragment
  .jwt.*:
    .issuer: {required: true}
    .issuer.url: {required: true, none_of: [--service-account-issuer.*]}
    .issuer.discoveryURL: {none_of: [.issuer.url], hint: "remove it, or give the full URL of the discovery document"}
    .issuer.audiences: {required: true}
    .issuer.audiences.*: {required: true, unique: true}
    .issuer.audienceMatchPolicy:
      - {one_of: [MatchAny]}
      - {when: {.issuer.audiences.@count: {min: 2}}, required: true, hint: "write `audienceMatchPolicy: MatchAny`"}
    .issuer.certificateAuthority:
      pattern: '.*-----BEGIN CERTIFICATE-----\s*\n.*\n-----END CERTIFICATE-----.*'
      wanted: PEM certificates
      hint: paste the certificate's lines, not its path or its base64 form
    .issuer.egressSelectorType:
      since: "1.34"
      one_of: [controlplane, cluster]
      requires: [gate.StructuredAuthenticationConfigurationEgressSelector, --egress-selector-config-file]
    .claimValidationRules.*.claim .claimValidationRules.*.expression .userValidationRules.*.expression: {unique: true}
    .claimValidationRules.*:
      .claim: {excludes: [.expression, .message]}
      .expression: {excludes: {.requiredValue: {required: true}}}
    .claimMappings.username: {required: true}
    .claimValidationRules.* .claimMappings.username:
      .claim: {unless: {.expression: {required: true}}, required: true, hint: give `claim` or `expression`}
    .claimMappings.username .claimMappings.groups:
      .claim: {excludes: [.expression]}
      .prefix:
        - {when: [.claim], unless: [.expression], written: true, hint: 'write `prefix: ""` for no prefix'}
        - {when: [.expression], unless: [.claim], written: false, hint: add the prefix in the expression instead}
    .claimMappings.uid.claim: {excludes: [.claimMappings.uid.expression]}
    .claimMappings.username.expression:
      unless:
        .claimMappings.username.expression: {pattern: '.*email_verified.*'}
        .claimMappings.extra.*.valueExpression: {pattern: '.*email_verified.*'}
        .claimValidationRules.*.expression: {pattern: '.*email_verified.*'}
      not: {pattern: '(.*[^\w.])?claims\.email\b.*', wanted: an unverified `claims.email`}
      hint: add the claim validation rule `claims.?email_verified.orValue(true) == true`
    .claimMappings.extra.*.key:
      - required: true
        unique: true
        pattern: '[^/]+/[-a-z0-9/._~%!$&''()*+,;=:]+'
        wanted: a domain and a path in lower case, such as example.com/team
        .@before(/): {form: subdomain}
      - {since: "1.32", not: {pattern: '([^/]*\.)?(k8s|kubernetes)\.io/.*', wanted: a key under k8s.io or kubernetes.io}}
    .claimMappings.extra.*.valueExpression .userValidationRules.*.expression: {required: true}
    # Only the name at the start of an expression is checked, since a macro may declare later ones.
    ? .claimValidationRules.*.expression .claimMappings.username.expression .claimMappings.groups.expression
      .claimMappings.uid.expression .claimMappings.extra.*.valueExpression
    : form: cel
      .:
        when: {.: {pattern: '[\s!(]*[a-z]\w*(\.\w+\s*([.=!<>&|+].*)?)?\s*'}}
        pattern: '[\s!(]*(claims|true|false|null)\b.*'
        wanted: an expression on the variable `claims`
    .claimValidationRules.*.expression:
      not: {pattern: '\s*claims(\.\w+)*\s*', wanted: a bare claim}
      hint: compare the claim, as in `claims.admin == true`
    .userValidationRules.*.expression:
      form: cel
      not: {pattern: '\s*user(\.\w+)*\s*', wanted: a bare field}
      .:
        when: {.: {pattern: '[\s!(]*[a-z]\w*(\.\w+\s*([.=!<>&|+].*)?)?\s*'}}
        pattern: '[\s!(]*(user\.(username|uid|groups|extra)|true|false)\b.*'
        wanted: a condition on user.username, user.uid, user.groups or user.extra
