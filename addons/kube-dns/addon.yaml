summary: Cluster DNS, using kube-dns behind a dnsmasq cache
when: ENABLE_CLUSTER_DNS and not CLUSTER_DNS_CORE_DNS
excludes: coredns
settings:
  KUBE_DNS_VERSION:
    meaning: The tag of the three kube-dns images.
    type: tag
    default: 1.26.8
