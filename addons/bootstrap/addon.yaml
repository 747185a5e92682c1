summary: What lets workers join, the API server reach kubelets, and admins in
when: ENABLE_BOOTSTRAP_ADDON
settings:
  ENABLE_BOOTSTRAP_ADDON:
    meaning: Whether the cluster gets the token and the rights that the credentials of boot rely on. Defaults to true with CA_CERT or on a booted node.
    type: boolean
    derive: "{{ CA_CERT is defined or BOOTSTRAP_TOKEN is defined or KUBEKILN_PATH is defined }}"
