format: 1
kinds: [audit.k8s.io/v1/Policy]
assumes_kind: true
unknown_fields: ignored
rules:
  .apiVersion .rules: {required: true}
  .omitStages.* .rules.*.omitStages.*: {required: true, one_of: [RequestReceived, ResponseStarted, ResponseComplete, Panic]}
  .rules.*:
    .level: {required: true, one_of: [None, Metadata, Request, RequestResponse]}
    .nonResourceURLs: {excludes: [.resources, .namespaces], hint: split the rule in two}
    .nonResourceURLs.*: {required: true, pattern: '\*|/[^*]*\*?', wanted: 'a path that starts with `/`, with `*` only last'}
    .resources.*:
      .group:
        - {until: "1.35", form: subdomain, hint: 'name one API group, with no version; the core group is ""'}
        - {since: "1.36", any_of: [{form: subdomain}, "*"]}
      .resourceNames: {requires: [.resources]}
