# Data for the checks that cannot be extracted from the programs themselves. A catalog's own
# programs.yaml adds to these lists.

# Commands that run another program, which is named later on their command line.
wrappers: [do, else, env, exec, go-runner, kube-log-runner, nice, nohup, setpriv, then, tini]
# Paths that exist in a container without a volume mount.
in_containers: [/dev, /proc, /etc/ssl/certs/ca-certificates.crt, /var/run/secrets/kubernetes.io]
# Flags whose values must not change when `boot` takes over another tool's pod, unless `--allow
# takeover` is given.
lasting: [data-dir, secure-port, service-account-issuer, service-cluster-ip-range]
# The ports that each program listens on unless a flag overrides them.
default_ports:
  etcd: [2379, 2380]
  kube-apiserver: [6443]
  kube-controller-manager: [10257]
  kube-proxy: [10249, 10256]
  kube-scheduler: [10259]
  kubelet: [10250]

# Flags, grouped by what their value means. A `*` stands for any text, and the last match counts.
roles:
  reads: ["*-file", "*config", "*-cafile", "*-certfile", "*-keyfile", "*-certificate", "*-certificate-authority",
          kubelet-client-key]
  # The programs run without these files.
  plain: [boot-id-file, cloud-config, machine-id-file]
  writes: [audit-log-path, data-dir, wal-dir]
  runs: [flex-volume-plugin-dir]
  gates: [feature-gates]
  plugins: [admission-control, disable-admission-plugins, enable-admission-plugins]
  emulates: [emulated-version]
  binds: [bind-address]
  port: [secure-port]
  listens: [healthz-bind-address, metrics-bind-address, listen-metrics-urls, listen-peer-urls]
  serves: [listen-client-urls]
  connects: [etcd-servers]
  service-ranges: [service-cluster-ip-range]
  pod-ranges: [cluster-cidr]
  members: [initial-cluster]
  node-labels: [node-labels]

# The flags that decide where each program answers its probes. If a patch or an extra flag changes
# one, the probes follow. If `anonymous` becomes false, they only test that the port is open.
probed:
  etcd: {address: listen-metrics-urls}
  kube-apiserver: {address: bind-address, port: secure-port, anonymous: anonymous-auth}
  kube-controller-manager: {address: bind-address, port: secure-port}
  kube-proxy: {address: healthz-bind-address, port_beside_address: healthz-port}
  kube-scheduler: {address: bind-address, port: secure-port}
