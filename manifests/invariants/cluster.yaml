# Invariants that protect a running cluster's version, address ranges, DNS domain and runtime.
format: 1

skipped-minor:
  what: the version of Kubernetes
  program: kube-apiserver
  setting: KUBERNETES_VERSION
  every_node: true
  type: version
  minor_steps: 1
  loses: &skips that skips a minor release, and a release is compatible only with the data and components of adjacent releases
  hint: &in-turn upgrade one minor release at a time
component-version:
  rule: skipped-minor
  what: the version of a component
  program: [kube-controller-manager, kube-scheduler, kube-proxy]
  type: version
  minor_steps: 1
  # These components store no data, so a component that was turned off may return at any release.
  remember: false
  loses: *skips
  hint: *in-turn

service-range:
  what: the address range of Services
  program: kube-apiserver
  flag: service-cluster-ip-range
  default: 10.0.0.0/24
  setting: SERVICE_CLUSTER_IP_RANGE
  every_node: true
  type: ranges
  # The API server and DNS have fixed addresses at the start of the range.
  fixed_start: true
  loses: existing Services would keep addresses that no longer fit the range, including those of the API server and DNS
  hint: set SERVICE_CLUSTER_IP_RANGE to the old range, or to a wider one that starts at the same address
pod-range:
  what: the address range of pods
  program: [kube-controller-manager, kube-proxy]
  flag: cluster-cidr
  type: ranges
  loses: nodes and running pods would keep addresses outside the new range
  hint: set CLUSTER_IP_RANGE to the old range, or to one that contains it
dns-domain:
  what: the cluster's DNS domain
  program: kubelet
  flag: cluster-domain
  file: var/lib/kubelet/config.yaml
  field: clusterDomain
  every_node: true
  loses: running pods and existing certificates would keep names that no longer resolve
  hint: set DNS_DOMAIN back to its old value

runtime-switch:
  what: the container runtime
  setting: CONTAINER_RUNTIME
  same_as: {clear-containers: containerd}
  loses: the pods of the old runtime would keep running, and the kubelet could not manage them
  hint: drain the node, stop the kubelet, and remove the old runtime's containers first
