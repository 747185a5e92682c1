summary: The CPU and memory use of nodes and pods, for `kubectl top` and autoscalers
when: ENABLE_METRICS_SERVER
settings:
  ENABLE_METRICS_SERVER:
    meaning: >-
      Whether the cluster has metrics-server. It verifies the kubelets' certificates only if
      KUBELET_SERVER_TLS_BOOTSTRAP is on.
    type: boolean
    default: false
  METRICS_SERVER_RESOLUTION:
    meaning: How often metrics-server scrapes each kubelet. Must be at least 10s.
    type: duration
    default: 15s
  METRICS_SERVER_MEMORY_REQUEST:
    meaning: The memory request of metrics-server. The default is enough for 100 nodes; add 2Mi for each extra node.
    type: quantity
    default: 200Mi
  METRICS_SERVER_VERSION:
    meaning: The tag of the metrics-server image. Defaults to the newest that supports the Kubernetes release.
    type: tag
    example: v0.8.1
    derive: '{{ "v0.9.0" if KUBERNETES_VERSION is at_least(version="1.34") else "v0.8.1" }}'
