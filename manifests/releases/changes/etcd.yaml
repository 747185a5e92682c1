etcd flags:
  - {names: [ca-file, peer-ca-file], instead: use --trusted-ca-file and --peer-trusted-ca-file}
  - {names: [debug, log-package-levels], instead: use --log-level}
  - {names: [log-output], instead: use --log-outputs}
  - {names: [enable-v2, experimental-enable-v2v3], removed: "3.6", instead: remove it; the v2 API is gone}
  - {names: [proxy*], removed: "3.6", instead: use `etcd grpc-proxy`}
  - {names: [experimental-initial-corrupt-check], removed: "3.7", instead: use --feature-gates=InitialCorruptCheck=true}
  - {names: [experimental-*], removed: "3.7", instead: "drop `experimental-` from its name, or for a boolean flag use --feature-gates"}
  - names: [compact-hash-check-time, compaction-batch-limit, compaction-sleep-interval, corrupt-check-time, feature-gates,
            watch-progress-notify-interval, warning-apply-duration, warning-unary-request-duration]
    added: "3.6"
