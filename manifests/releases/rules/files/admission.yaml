format: 1
rules:
  # A file with no kind is the legacy format. Only ImagePolicyWebhook and PodNodeSelector read it, and each gets the whole file.
  .:
    - {unless: {.@keys: [imagePolicy, podNodeSelectorPluginConfig]}, document: admission-fields}
    - when: {.@keys: [imagePolicy, podNodeSelectorPluginConfig], --enable-admission-plugins.*: ImagePolicyWebhook}
      unless: [.plugins]
      document: image-policy
  --enable-admission-plugins.*:
    - unless: {.plugins.*.name: EventRateLimit}
      none_of: [EventRateLimit]
      hint: this plugin needs a configuration, so add it to `plugins` in the admission file
    - unless: {.plugins.*.name: ImagePolicyWebhook, .@keys: [imagePolicy, podNodeSelectorPluginConfig]}
      none_of: [ImagePolicyWebhook]
      hint: this plugin needs a configuration, so add it to `plugins` in the admission file
