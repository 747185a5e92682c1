format: 1
unless: [--version, --help]
kinds: [kubelet.config.k8s.io/v1beta1/KubeletConfiguration]
config: {flag: --config, drop_ins: --config-dir, overridden_by: ["*"], gates: .featureGates}
sources:
  .imageGCHighThresholdPercent: {flag: --image-gc-high-threshold, keeps_zero: true}
  .imageGCLowThresholdPercent: {flag: --image-gc-low-threshold, keeps_zero: true}
rules:
  .imageGCLowThresholdPercent: {min: 0, below: .imageGCHighThresholdPercent}
