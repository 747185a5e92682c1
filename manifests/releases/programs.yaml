# What the checks cannot learn from the programs themselves. A catalog's own file adds to these lists.

# They run the program that is named later on their command line.
wrappers: [env, go-runner, kube-log-runner, nice, setpriv, tini]
# What a container has without a mount.
in_containers: [/dev, /proc, /etc/ssl/certs/ca-certificates.crt, /var/run/secrets/kubernetes.io]

# Flags by what their value is. A `*` stands for any start.
roles:
  reads: ["*-file", "*config", "*-cafile", "*-certfile", "*-keyfile", "*-certificate", "*-certificate-authority",
          kubelet-client-key, data-dir, wal-dir]
  writes: [audit-log-path]
  runs: [flex-volume-plugin-dir]
  gates: [feature-gates]
  plugins: [admission-control, disable-admission-plugins, enable-admission-plugins]
  emulates: [emulated-version]
  binds: [bind-address]
  port: [secure-port]
  listens: [listen-client-urls, listen-metrics-urls, listen-peer-urls]
  advertises: [advertise-address]
  service-ranges: [service-cluster-ip-range]
  pod-ranges: [cluster-cidr]
  members: [initial-cluster]

# The only items that a flag takes, where the program finds that out only as it starts.
values:
  authorization-mode: [ABAC, AlwaysAllow, AlwaysDeny, Node, RBAC, Webhook]
  initial-cluster-state: [existing, new]
  proxy-mode: [iptables, ipvs, nftables, kernelspace]
  storage-backend: [etcd3]
