summary: The Headlamp web interface; each user signs in with a token
when: ENABLE_CLUSTER_UI
settings:
  ENABLE_CLUSTER_UI:
    meaning: Whether the cluster has the dashboard.
    type: boolean
    default: false
  HEADLAMP_VERSION:
    meaning: The tag of the Headlamp image.
    type: tag
    default: v0.45.0
