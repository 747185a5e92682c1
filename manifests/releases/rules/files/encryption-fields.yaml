# The usual form of the file, to which encryption.yaml leads.
format: 1
kinds: [apiserver.config.k8s.io/v1/EncryptionConfiguration]
rules:
  .resources: {required: true}
  .resources.*:
    .resources .providers: {required: true}
    .resources.@count: {when: {.resources.*: "*.*"}, max: 1, hint: "`*.*` covers every resource, so list it alone"}
    .resources.*:
      - {unique: true, pattern: '[^A-Z]*', wanted: in lower case}
      - {none_of: ["*"], hint: "write `*.` for the core group, or `*.*` for all groups"}
      - {none_of: [apiserveripinfo, serviceipallocations, servicenodeportallocations], hint: it cannot be encrypted; remove it}
      - {not: {pattern: '[^.]*\.events\.k8s\.io', wanted: a resource of events.k8s.io}, hint: write `events`}
      - {not: {pattern: '[^.]*\.extensions', wanted: a resource of the removed group `extensions`}, hint: name its current group}
      - {not: {pattern: '[^.*]*\.\*', wanted: one resource in all groups}, hint: name the group}
    .providers.*:
      .@count: {one_of: [1], hint: "give each list item exactly one of aescbc, aesgcm, identity, kms and secretbox"}
      .aescbc .aesgcm .secretbox:
        .keys: {required: true}
        .keys.*.name: {required: true}
        .keys.*.secret: {required: true, form: base64, hint: "make a key with `head -c 32 /dev/urandom | base64`"}
      .aescbc.keys.*.secret.@base64_length .aesgcm.keys.*.secret.@base64_length:
        {one_of: [16, 24, 32], hint: "make a key with `head -c 32 /dev/urandom | base64`"}
      .secretbox.keys.*.secret.@base64_length: {one_of: [32], hint: "make a key with `head -c 32 /dev/urandom | base64`"}
      .kms:
        .apiVersion:
          - {one_of: [v1, v2]}
          # The tables have no default for a deprecated gate, so this reads the flag.
          - unless: {--feature-gates: {pattern: '.*KMSv1\s*=\s*[1tT].*'}}
            required: true
            none_of: [v1]
            hint: "write `apiVersion: v2`, or turn on the feature gate KMSv1 for an older plugin"
        .name:
          - {required: true}
          - {when: {.apiVersion: v2}, pattern: '[^:]*', wanted: free of colons}
        .endpoint: {required: true, pattern: '(?i)unix:.*', wanted: "a socket, such as unix:///run/kms.sock"}
        .timeout: {above: 0s}
        .cachesize:
          - {when: {.apiVersion: v2}, written: false, hint: remove it}
          - {unless: {.apiVersion: v2}, none_of: [0], hint: write -1 to turn the cache off}
  # Only KMS v1 providers may share a name, and only if the file is not reloaded.
  .resources.*.providers.*.kms.name:
    - {when: [--encryption-provider-config-automatic-reload], unique: true}
    - unless: {--encryption-provider-config-automatic-reload: set, --feature-gates: {pattern: '.*KMSv1\s*=\s*[1tT].*'}}
      unique: true
  # No resource may follow a wildcard that covers it, or share a list with that wildcard.
  .resources.*.resources.*.@after(*): {unique: true, hint: list each wildcard only once}
  .resources.*.resources.*:
    when: {.resources.@first.resources.*: "*."}
    not: {pattern: '[^.*]+\.?', wanted: a resource of the core group}
    hint: list it in an entry before the one with `*.`
  .resources.@last.resources.*:
    - {when: {.resources.*.resources.*: "*.*"}, one_of: ["*.*"], hint: "list `*.*` alone, in the last entry"}
    - when: {.resources.*.resources.*: "*."}
      unless: {.resources.@first.resources.*: "*."}
      not: {pattern: '[^.*]+\.?', wanted: a resource of the core group}
      hint: list it in an entry before the one with `*.`
    - when: {.resources.*.resources.*: "*.apps"}
      not: {pattern: '[^.*]+\.apps', wanted: a resource of the group `apps`}
      hint: list it in an entry before the one with `*.apps`
    - when: {.resources.*.resources.*: "*.batch"}
      not: {pattern: '[^.*]+\.batch', wanted: a resource of the group `batch`}
      hint: list it in an entry before the one with `*.batch`
