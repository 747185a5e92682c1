summary: The pod network, by flannel
when: ENABLE_FLANNEL
settings:
  FLANNEL_BACKEND:
    meaning: How packets cross between nodes. host-gw is the fastest, and needs all nodes on one link.
    values: [vxlan, host-gw, wireguard]
    default: vxlan
  FLANNEL_INTERFACE:
    meaning: The interface that carries the pods' traffic. Defaults to the one with each node's address.
    example: eth1
  FLANNEL_VERSION:
    meaning: The tag of the flannel image.
    type: tag
    default: v0.28.9
  FLANNEL_CNI_VERSION:
    meaning: The tag of the image with flannel's CNI plugin.
    type: tag
    default: v1.9.1-flannel3
