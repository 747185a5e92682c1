# A flag from a patch or from an extra-flags setting replaces the template's flag of the same name.
# The flags in this file are the exceptions.

# Flags whose values are comma-separated items, which are merged by key.
add_up:
  - disable-admission-plugins
  - enable-admission-plugins
  - eviction-hard
  - feature-gates
  - node-labels
  - runtime-config
  - vmodule

# Flags that may be repeated. The template's value is kept, after the new value.
repeat:
  - oidc-required-claim
  - service-account-issuer
  - service-account-key-file
  - tls-sni-cert-key

# For each new flag, the template's flags that give way to it, because the program refuses both.
excludes:
  admission-control: [enable-admission-plugins]
  authorization-config: [authorization-mode, authorization-policy-file]
  discovery: [initial-cluster]
  discovery-endpoints: [initial-cluster]
  discovery-srv: [initial-cluster]
  node-cidr-mask-size: [node-cidr-mask-size-ipv4, node-cidr-mask-size-ipv6]
  service-account-signing-endpoint: [service-account-key-file, service-account-signing-key-file]
