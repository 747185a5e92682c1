# What the checks cannot learn from the programs themselves. A catalog's own file adds to these lists.

# They run the program that is named later on their command line.
wrappers: [do, else, env, exec, go-runner, kube-log-runner, nice, nohup, setpriv, then, tini]
# What a container has without a mount.
in_containers: [/dev, /proc, /etc/ssl/certs/ca-certificates.crt, /var/run/secrets/kubernetes.io]
# The flags that a boot keeps when it takes over another tool's pod, unless it is given `--allow takeover`.
lasting: [data-dir, secure-port, service-account-issuer, service-cluster-ip-range]
# Where no flag says otherwise.
default_ports:
  etcd: [2379, 2380]
  kube-apiserver: [6443]
  kube-controller-manager: [10257]
  kube-proxy: [10249, 10256]
  kube-scheduler: [10259]
  kubelet: [10250]

# Flags by what their value is. A `*` stands for any start.
roles:
  reads: ["*-file", "*config", "*-cafile", "*-certfile", "*-keyfile", "*-certificate", "*-certificate-authority",
          kubelet-client-key]
  writes: [audit-log-path, data-dir, wal-dir]
  runs: [flex-volume-plugin-dir]
  gates: [feature-gates]
  plugins: [admission-control, disable-admission-plugins, enable-admission-plugins]
  emulates: [emulated-version]
  binds: [bind-address]
  port: [secure-port]
  listens: [healthz-bind-address, metrics-bind-address, listen-client-urls, listen-metrics-urls, listen-peer-urls]
  advertises: [advertise-address]
  service-ranges: [service-cluster-ip-range]
  pod-ranges: [cluster-cidr]
  members: [initial-cluster]
  node-labels: [node-labels]

# The only items that a flag takes, where the program finds that out only as it starts.
values:
  authorization-mode: [ABAC, AlwaysAllow, AlwaysDeny, Node, RBAC, Webhook]
  cloud-provider: [external]
  initial-cluster-state: [existing, new]
  proxy-mode: [iptables, ipvs, nftables, kernelspace]
  storage-backend: [etcd3]
