ENABLE_APISERVER_ADVANCED_AUDIT:
  meaning: Whether the API server keeps an audit trail. `init` turns this on.
  type: boolean
  default: false
ADVANCED_AUDIT_POLICY:
  meaning: The text of an audit Policy, which replaces the built-in policy.
  warn:
    when: KUBERNETES_MASTER and not ENABLE_APISERVER_ADVANCED_AUDIT
    because: auditing is off, so the policy has no effect
    hint: set ENABLE_APISERVER_ADVANCED_AUDIT=true
ADVANCED_AUDIT_BACKEND:
  meaning: Where audit events go. The log is /var/log/kubernetes/audit/audit.log.
  type: list of text
  values: [log, webhook]
  default: log
ADVANCED_AUDIT_TRUNCATING_BACKEND:
  meaning: Whether oversized audit events are truncated rather than dropped.
  type: boolean
ADVANCED_AUDIT_WEBHOOK_CONFIG:
  meaning: The kubeconfig of the audit webhook. If unset, you must supply /etc/kubernetes/audit/webhook.conf.
  type: base64
  secret: true
ADVANCED_AUDIT_WEBHOOK_INITIAL_BACKOFF:
  meaning: How long to wait before retrying a failed request to the audit webhook.
  type: duration
ADVANCED_AUDIT_LOG_MODE:
  meaning: Whether events are written to the audit log in batches, or block the API request until they are written.
  values: [batch, blocking, blocking-strict]
ADVANCED_AUDIT_LOG_BUFFER_SIZE:
  meaning: The number of events that can be buffered for the audit log.
  type: integer
  min: 1
ADVANCED_AUDIT_LOG_MAX_BATCH_SIZE:
  meaning: The maximum number of events in one batch for the audit log.
  type: integer
  min: 1
ADVANCED_AUDIT_LOG_MAX_BATCH_WAIT:
  meaning: How long to wait before writing an incomplete batch to the audit log.
  type: duration
ADVANCED_AUDIT_LOG_THROTTLE_QPS:
  meaning: The maximum average number of batches per second for the audit log.
  type: number
ADVANCED_AUDIT_LOG_THROTTLE_BURST:
  meaning: The maximum number of batches in one burst for the audit log.
  type: integer
  min: 1
ADVANCED_AUDIT_WEBHOOK_MODE:
  meaning: Whether events are sent to the audit webhook in batches, or block the API request until they are sent.
  values: [batch, blocking, blocking-strict]
ADVANCED_AUDIT_WEBHOOK_BUFFER_SIZE:
  meaning: The number of events that can be buffered for the audit webhook.
  type: integer
  min: 1
ADVANCED_AUDIT_WEBHOOK_MAX_BATCH_SIZE:
  meaning: The maximum number of events in one batch for the audit webhook.
  type: integer
  min: 1
ADVANCED_AUDIT_WEBHOOK_MAX_BATCH_WAIT:
  meaning: How long to wait before sending an incomplete batch to the audit webhook.
  type: duration
ADVANCED_AUDIT_WEBHOOK_THROTTLE_QPS:
  meaning: The maximum average number of batches per second for the audit webhook.
  type: number
ADVANCED_AUDIT_WEBHOOK_THROTTLE_BURST:
  meaning: The maximum number of batches in one burst for the audit webhook.
  type: integer
  min: 1
