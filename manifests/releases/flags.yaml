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
