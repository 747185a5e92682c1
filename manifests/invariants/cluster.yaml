# The release, the addresses and the runtime of a running cluster.
format: 1

skipped-minor:
  what: the version of Kubernetes
  program: kube-apiserver
  setting: KUBERNETES_VERSION
  every_node: true
  type: version
  minor_steps: 1
  loses: &skips that skips a minor release, and a release supports only the data and peers of its neighbours
  hint: &in-turn boot each minor release in turn
component-version:
  rule: skipped-minor
  what: the version of a component
  program: [kube-controller-manager, kube-scheduler, kube-proxy]
  type: version
  minor_steps: 1
  # These store nothing, so one that was off for a while may come back at any release.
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
  # The API server and DNS have fixed places at the start of the range.
  fixed_start: true
  loses: existing Services would keep addresses that no longer fit the range, the API server's and DNS's among them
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
  hint: set DNS_DOMAIN as it was

runtime-switch:
  what: the container runtime
  setting: CONTAINER_RUNTIME
  same_as: {clear-containers: containerd}
  loses: the pods of the old runtime would keep running, out of the kubelet's sight
  hint: drain the node, stop the kubelet, and remove the old runtime's containers first
