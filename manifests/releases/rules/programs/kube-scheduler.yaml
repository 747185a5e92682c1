format: 1
include: [serving, logging, leader-election, delegated-auth]
unless: {--version: [true, raw], --help: set}
kinds: [kubescheduler.config.k8s.io/v1/KubeSchedulerConfiguration]
config: {flag: --config, overridden_by: [--leader-elect*, --log*, --v, --vmodule]}
sources:
  .podInitialBackoffSeconds: {default: 1, keeps_zero: true}
  .podMaxBackoffSeconds: {default: 10, keeps_zero: true}
rules:
  --write-config-to:
    {unless: {setting.KUBERNETES_MASTER: unset}, set: false, hint: "remove the flag, since the scheduler exits after writing"}
  # The scheduler validates its flags only together with a configuration file.
  --leader-elect-resource-name --leader-elect-resource-namespace:
    - {when: [--config, .leaderElection.leaderElect], required: true}
    - unless: {--config: set, --leader-elect: false}
      required: true
      form: subdomain
      severity: warning
      hint: no pod is scheduled without a valid Lease
  .clientConnection.burst: {when: [--config], unless: {.clientConnection.qps: {above: 0}}, min: 0}
  .parallelism .podInitialBackoffSeconds: {min: 1}
  .podMaxBackoffSeconds: {min: .podInitialBackoffSeconds}
  .percentageOfNodesToScore: {min: 0, max: 100}
  .profiles:
    .*.schedulerName: [{unique: true}, {when: {.@count: {min: 2}}, required: true}]
    .*: {document: scheduler-profile}
    .*.plugins.queueSort.enabled.@count:
      {one_of: [.@first.plugins.queueSort.enabled.@count], hint: write the same `queueSort` in every profile}
    .*.plugins.queueSort.disabled.@count:
      {one_of: [.@first.plugins.queueSort.disabled.@count], hint: write the same `queueSort` in every profile}
  .extenders:
    .*.bindVerb: {unique: true, hint: only one extender may bind}
    .*.managedResources.*.name:
      required: true
      form: qualified
      unique: true
      .:
        - {pattern: '.+/.+', wanted: "a name with a domain, such as example.com/gpu"}
        - {not: {pattern: 'requests\..*|.*kubernetes\.io/.*', wanted: a name that Kubernetes reserves}}
    .*:
      .weight: {when: [.prioritizeVerb], required: true, min: 1}
      .tlsConfig:
        .insecure: {excludes: [.caFile, .caData]}
        .caFile: {unless: [.caData], file: any}
        .certFile .keyFile: {when: [.certFile, .keyFile], unless: [.certData, .keyData], file: any}
