summary: A DNS cache on every node
when: ENABLE_CLUSTER_DNS and ENABLE_NODELOCAL_DNS
settings:
  NODELOCAL_DNS_VERSION:
    meaning: The tag of the node-local DNS cache's image.
    type: tag
    default: 1.26.8
