format: 1
rules:
  # This plugin ignores the case of field names.
  .imagePolicy:
    - {unless: {.@keys: {pattern: '(?i)imagepolicy', none_of: [imagePolicy]}}, required: true}
    - .kubeConfigFile:
        - {unless: {.@keys: {pattern: '(?i)kubeconfigfile', none_of: [kubeConfigFile]}}, required: true}
        # A relative path starts at the working directory, not at this file.
        - {pattern: '.*/.*', wanted: an absolute path}
        - {when: {.kubeConfigFile: {form: absolute}}, file: webhook-kubeconfig}
      .allowTTL .denyTTL: {form: integer, min: -1, max: 1800, hint: "write up to 1800 seconds as a number, or -1 for no cache"}
      .retryBackoff: {form: integer, min: -1, max: 300000, hint: write up to 300000 milliseconds as a number}
      .defaultAllow: {form: boolean}
