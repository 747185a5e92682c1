# A flag in a patch or among the extra flags replaces the template's flag of that name, except these.

# Comma-separated items, merged by key.
add_up:
  - disable-admission-plugins
  - enable-admission-plugins
  - eviction-hard
  - feature-gates
  - node-labels
  - runtime-config
  - vmodule

# The program takes them several times, so the template's value stays, after the new one.
repeat:
  - oidc-required-claim
  - service-account-issuer
  - service-account-key-file
  - tls-sni-cert-key
