format: 1
unless: [--version, --help]
kinds: [kubeproxy.config.k8s.io/v1alpha1/KubeProxyConfiguration]
unknown_fields: ignored
config: {flag: --config, overridden_by: [--hostname-override], gates: .featureGates}
sources:
  .mode: --proxy-mode
rules:
  .mode: {one_of: [iptables, ipvs, nftables]}
