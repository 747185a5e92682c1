# How the controller manager and the scheduler reach the API server, and have it check their own callers.
format: 1
sources:
  .clientConnection.kubeconfig: --kubeconfig
  .clientConnection.qps: --kube-api-qps
  .clientConnection.burst: --kube-api-burst
rules:
  # Only this node's own pods know a setting. Any other pod may use its service account instead of a kubeconfig.
  .clientConnection.kubeconfig:
    - {file: any}
    - {unless: {--master: set, setting.KUBERNETES_MASTER: unset}, required: true}
  .clientConnection.burst: {when: {.clientConnection.qps: {above: 0}}, min: 1}
  --master:
    pattern: '\w+://(\S*@)?(([^\s/:]+|\[.*\])(:\d*)?|:\d*)(/.*)?|([^\s/:]*|\[.*\])(:\d*)?/?'
    wanted: a URL or HOST:PORT
  --authentication-kubeconfig --authorization-kubeconfig: {when: [--secure-port], file: any}
  --authorization-always-allow-paths.*: {pattern: '[^*]*\*?', wanted: a path with no `*` before its end}
  # With a kubeconfig, the API server's default roles let the probes in.
  probe.path.@trim(/):
    unless:
      --authorization-kubeconfig: set
      setting.KUBERNETES_MASTER: unset
      --authorization-always-allow-paths.*: {pattern: '.*\*', wanted: a prefix}
    one_of: [--authorization-always-allow-paths.*.@trim(/)]
    hint: the kubelet would keep killing the pod; add the probe's path to --authorization-always-allow-paths
