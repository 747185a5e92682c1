etcd flags:
  - {names: [ca-file, peer-ca-file], instead: use --trusted-ca-file and --peer-trusted-ca-file}
  - {names: [debug, log-package-levels], instead: use --log-level}
  - {names: [log-output], instead: use --log-outputs}
  - {names: [enable-v2, experimental-enable-v2v3], removed: "3.6", instead: remove it; the v2 API is gone}
  - {names: [proxy*], removed: "3.6", instead: use `etcd grpc-proxy`}
  - names: [discovery, discovery-proxy]
    removed: "3.7"
    instead: v2 discovery is gone; use --discovery-token and --discovery-endpoints
  - {names: [experimental-compact-hash-check-enabled], removed: "3.7", instead: use --feature-gates=CompactHashCheck=true}
  - {names: [experimental-enable-lease-checkpoint], removed: "3.7", instead: use --feature-gates=LeaseCheckpoint=true}
  - names: [experimental-enable-lease-checkpoint-persist]
    removed: "3.7"
    instead: use --feature-gates=LeaseCheckpointPersist=true
  - {names: [experimental-initial-corrupt-check], removed: "3.7", instead: use --feature-gates=InitialCorruptCheck=true}
  - names: [experimental-stop-grpc-service-on-defrag]
    removed: "3.7"
    instead: use --feature-gates=StopGRPCServiceOnDefrag=true
  - names: [experimental-txn-mode-write-with-shared-buffer]
    removed: "3.7"
    instead: use the feature gate TxnModeWriteWithSharedBuffer
  - {names: [experimental-*], removed: "3.7", instead: "drop `experimental-` from its name"}
  - names: [bootstrap-defrag-threshold-megabytes, compact-hash-check-time, compaction-batch-limit, compaction-sleep-interval,
            corrupt-check-time, discovery-cacert, discovery-cert, discovery-dial-timeout, discovery-endpoints,
            discovery-insecure-skip-tls-verify, discovery-insecure-transport, discovery-keepalive-time,
            discovery-keepalive-timeout, discovery-key, discovery-password, discovery-request-timeout, discovery-token,
            discovery-user, distributed-tracing-address, distributed-tracing-instance-id, distributed-tracing-sampling-rate,
            distributed-tracing-service-name, downgrade-check-time, enable-distributed-tracing,
            experimental-warning-unary-request-duration, feature-gates, log-format, max-learners, memory-mlock,
            peer-skip-client-san-verification, snapshot-catchup-entries, warning-apply-duration, warning-unary-request-duration,
            watch-progress-notify-interval]
    added: "3.6"
