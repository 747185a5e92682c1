summary: Cluster DNS, using CoreDNS
when: ENABLE_CLUSTER_DNS and CLUSTER_DNS_CORE_DNS
excludes: kube-dns
settings:
  COREDNS_VERSION:
    meaning: The tag of the CoreDNS image. Defaults to the one that goes with the Kubernetes release.
    type: tag
    example: v1.12.1
    derive: "{{ release.coredns }}"
