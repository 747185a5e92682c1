summary: Scales the DNS addon with the cluster's nodes and cores
when: ENABLE_CLUSTER_DNS and ENABLE_DNS_HORIZONTAL_AUTOSCALER
settings:
  DNS_AUTOSCALER_TARGET:
    meaning: The Deployment in kube-system that the autoscaler scales. Defaults to the DNS addon's Deployment.
    type: dns-name
    required: true
    example: coredns
    derive: '{{ [name for name in ENABLED_ADDONS | default(value=[]) if name in ["coredns", "kube-dns"]] }}'
  DNS_AUTOSCALER_NODES_PER_REPLICA:
    meaning: The number of nodes per DNS pod.
    type: integer
    min: 1
    default: 16
  DNS_AUTOSCALER_CORES_PER_REPLICA:
    meaning: The number of cores per DNS pod. The autoscaler goes by nodes or by cores, whichever needs more pods.
    type: integer
    min: 1
    default: 256
  DNS_AUTOSCALER_VERSION:
    meaning: The tag of the cluster-proportional-autoscaler image.
    type: tag
    default: v1.10.3
