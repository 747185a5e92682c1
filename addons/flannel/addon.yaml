summary: The pod network, using flannel
when: ENABLE_FLANNEL
settings:
  FLANNEL_BACKEND:
    meaning: How packets travel between nodes. host-gw is the fastest, but needs all nodes on the same layer 2 network.
    values: [vxlan, host-gw, wireguard]
    default: vxlan
  FLANNEL_INTERFACE:
    meaning: The network interface that carries pod traffic. Defaults to the interface that has the node's address.
    example: eth1
  FLANNEL_VERSION:
    meaning: The tag of the flannel image.
    type: tag
    default: v0.28.9
  FLANNEL_CNI_VERSION:
    meaning: The tag of the image with flannel's CNI plugin.
    type: tag
    default: v1.9.1-flannel3
