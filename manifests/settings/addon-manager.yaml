ENABLE_ADDON_MANAGER:
  meaning: Whether the upstream addon manager applies the addons, instead of `kubekiln apply`.
  type: boolean
  default: false
ADDON_MANAGER_LEADER_ELECTION:
  meaning: Whether the addon manager acts only on the master whose controller manager is the leader.
  type: boolean
  default: true
ADDON_MANAGER_PRUNE_WHITELIST:
  meaning: Extra kinds for the addon manager to prune, separated by spaces.
  example: rbac.authorization.k8s.io/v1/ClusterRoleBinding core/v1/ServiceAccount
KUBECTL_PRUNE_WHITELIST_OVERRIDE:
  meaning: The kinds for the addon manager to prune, instead of its default list.
ADDON_MANAGER_VERSION:
  meaning: The tag of the addon manager's image.
  type: tag
  default: v9.1.8
