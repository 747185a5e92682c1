summary: Reports kernel problems as node conditions and events
when: ENABLE_NODE_PROBLEM_DETECTOR | lower in ["daemonset", "true", "yes", "on", "1"]
settings:
  ENABLE_NODE_PROBLEM_DETECTOR:
    meaning: Whether every node runs the node problem detector. The value is none, daemonset or a boolean.
    default: none
    refuse:
      when: ENABLE_NODE_PROBLEM_DETECTOR | lower not in ["none", "daemonset", "true", "false", "yes", "no", "on", "off", "1", "0"]
      because: "{{ ENABLE_NODE_PROBLEM_DETECTOR }} is not an allowed value"
      hint: write none or daemonset
    retired:
      standalone: that service is GCE-only; use daemonset to run the detector as an addon
  NODE_PROBLEM_DETECTOR_TAG:
    meaning: The tag of the node problem detector's image. The default depends on the Kubernetes release.
    type: tag
    example: v1.34.4
    derive: >-
      {% if KUBERNETES_VERSION is at_least(version="1.36") %}v1.36.0
      {% elif KUBERNETES_VERSION is at_least(version="1.35") %}v1.35.3
      {% elif KUBERNETES_VERSION is at_least(version="1.34") %}v1.34.4
      {% else %}v0.8.25{% endif %}
