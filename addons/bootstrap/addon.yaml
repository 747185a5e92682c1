summary: The bootstrap token, and RBAC for joining workers, the API server's access to kubelets, and admins
when: ENABLE_BOOTSTRAP_ADDON
settings:
  ENABLE_BOOTSTRAP_ADDON:
    meaning: >-
      Whether the cluster gets the bootstrap token and the role bindings that the credentials from `boot`
      need. Defaults to true if CA_CERT or BOOTSTRAP_TOKEN is set, or on a booted node.
    type: boolean
    derive: "{{ CA_CERT is defined or BOOTSTRAP_TOKEN is defined or KUBEKILN_PATH is defined }}"
