summary: Scales the DNS addon with the cluster's nodes and cores
when: ENABLE_CLUSTER_DNS and ENABLE_DNS_HORIZONTAL_AUTOSCALER
settings:
  DNS_AUTOSCALER_TARGET:
    meaning: The Deployment in kube-system that it scales. Defaults to that of the DNS addon.
    type: dns-name
    required: true
    example: coredns
    derive: '{{ [name for name in ENABLED_ADDONS | default(value=[]) if name in ["coredns", "kube-dns"]] }}'
  DNS_AUTOSCALER_NODES_PER_REPLICA:
    meaning: The nodes that one DNS pod serves.
    type: integer
    min: 1
    default: 16
  DNS_AUTOSCALER_CORES_PER_REPLICA:
    meaning: The cores that one DNS pod serves. Of the two counts, the one that needs more pods wins.
    type: integer
    min: 1
    default: 256
  DNS_AUTOSCALER_VERSION:
    meaning: The tag of the cluster-proportional-autoscaler image.
    type: tag
    default: v1.10.3
