format: 1
rules:
  .apiVersion: {one_of: [v1]}
  .kind: {one_of: [Config]}
  .clusters: {required: true, requires: [.clusters.*.cluster.server], hint: give the webhook's URL there}
  .clusters.*.name .contexts.*.name .users.*.name: {unique: true}
  # A cluster or a context with no name is the default one.
  .current-context:
    - {unless: {.clusters.*.name: unset, .contexts.*.name: unset}, required: true}
    - {one_of: [.contexts.*.name], hint: name one of the file's contexts}
  .contexts.*:
    .context.cluster:
      when: {.name: [$.current-context]}
      unless: {$.clusters.*.name: unset}
      required: true
      one_of: [$.clusters.*.name]
      hint: name one of the file's clusters
  .clusters.*.cluster.certificate-authority-data .users.*.user.client-certificate-data .users.*.user.client-key-data:
    form: base64
  # Only the current context's cluster and user are checked further. The rules can tell which those are if there is one context.
  .clusters.*:
    unless: {.contexts.@count: {none_of: [1]}}
    .:
      when: {.name: [$.contexts.*.context.cluster]}
      .cluster.server: {required: true, not: {pattern: '(\w+://)?[^/]* .*', wanted: a host with a space}}
      .cluster:
        .certificate-authority: {excludes: [.certificate-authority-data], file: any}
        .proxy-url: {pattern: '(?i)(https?|socks5):.*', wanted: "an http, https or socks5 URL"}
        .insecure-skip-tls-verify:
          when: {.server.@scheme: https}
          excludes: [.certificate-authority, .certificate-authority-data]
  .users.*:
    unless: {.contexts.@count: {none_of: [1]}}
    .user:
      when: {.name: [$.contexts.*.context.user]}
      .token: {excludes: [.username, .password]}
      .tokenFile: {unless: {.token: set, $.clusters.*.cluster.server.@scheme: {none_of: [https]}}, file: any}
      .client-certificate: {excludes: [.client-certificate-data], file: any}
      .client-certificate .client-certificate-data: {unless: [.client-key-data], requires: [.client-key]}
      .client-key:
        - {when: [.client-certificate], excludes: [.client-key-data], file: any}
        - {when: [.client-certificate-data], excludes: [.client-key-data], file: any}
      .as-uid .as-groups: {requires: [.as]}
      .exec:
        excludes: [.auth-provider]
        .command .apiVersion .env.*.name: {required: true}
        .interactiveMode:
          - {one_of: [Never, IfAvailable, Always]}
          - {when: {.apiVersion: client.authentication.k8s.io/v1}, required: true}
