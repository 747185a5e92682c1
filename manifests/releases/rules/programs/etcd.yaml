# `since` and `until` name etcd's own releases.
format: 1
environment: ETCD_
unless: [--version, --help, --h, --config-file]
sources:
  --listen-client-urls: {default: "http://localhost:2379"}
  --listen-peer-urls: {default: "http://localhost:2380"}
  --initial-advertise-peer-urls: {default: "http://localhost:2380"}
  # The real default is built from the member's own name and URLs.
  --initial-cluster: {default: "", keeps_zero: true}
rules:
  --heartbeat-interval: {above: 0}
  --election-timeout: {min: 5 * --heartbeat-interval, max: 50000}

  --listen-client-urls.* --listen-client-http-urls.* --listen-peer-urls.* --listen-metrics-urls.*:
    .@after(://): {unless: {.@scheme: [unix, unixs]}, form: host-port}
    .@host:
      unless: {.@scheme: [unix, unixs]}
      required: true
      any_of: [{form: ip}, localhost]
      hint: write one of the node's addresses, or 0.0.0.0 for all of them
  --advertise-client-urls.* --initial-advertise-peer-urls.*:
    .@host: {required: true}
    .@port: {unless: {.@scheme: [unix, unixs]}, form: integer}
  --advertise-client-urls:
    when: {--listen-client-urls: {written: true}}
    unless: {--proxy: ["on", readonly], --discovery: set}
    written: true
  --listen-client-http-urls.*.@after(://):
    none_of: [--listen-client-urls.*.@after(://)]
    hint: give each listener a port of its own
  # Port 0 takes any free port, and a listener on all addresses needs its port on each of them.
  --listen-client-urls.*:
    unless: [--socket-reuse-port]
    .@after(://):
      unless: {.@port: 0}
      none_of: [--listen-peer-urls.*.@after(://), --listen-metrics-urls.*.@after(://)]
      hint: give each listener a port of its own
    .@port:
      unless: {.@port: 0, .@host: {none_of: [0.0.0.0, "::"]}}
      none_of: [--listen-peer-urls.*.@port, --listen-metrics-urls.*.@port]
  --listen-peer-urls.*:
    unless: [--socket-reuse-port]
    .@after(://):
      {unless: {.@port: 0}, none_of: [--listen-metrics-urls.*.@after(://)], hint: give each listener a port of its own}
    .@port:
      unless: {.@port: 0, .@host: {none_of: [0.0.0.0, "::"]}}
      none_of: [--listen-client-urls.*.@port, --listen-metrics-urls.*.@port]
  --cors.*:
    unless: {--cors: "*"}
    required: true
    pattern: '\s*(https?://[^/]*:\d*|unixs?:.*)\s*'
    wanted: a URL with a port and no path

  probe.port:
    unless: {probe.path: {none_of: [/health, /livez, /readyz]}}
    one_of: [--listen-metrics-urls.*.@port, --listen-client-urls.*.@port, --listen-client-http-urls.*.@port]
    hint: the kubelet would keep killing the pod; add an http URL to --listen-metrics-urls, or patch the probes
  probe.host:
    unless:
      probe.port: {none_of: [--listen-metrics-urls.*.@port]}
      --listen-metrics-urls.*.@host: [0.0.0.0, "::", localhost]
    one_of: [--listen-metrics-urls.*.@host]
    hint: the kubelet would keep killing the pod; patch its probes, or keep their address
  --listen-metrics-urls.*:
    .@port:
      unless: {--socket-reuse-port: set, .@port: 0, .@host: {none_of: [0.0.0.0, "::"]}}
      none_of: [--listen-client-urls.*.@port, --listen-peer-urls.*.@port]
    .@scheme:
      unless:
        --trusted-ca-file: unset
        .@port: {none_of: [probe.port]}
        .@host: {none_of: [0.0.0.0, "::", localhost, probe.host]}
      one_of: [http]
      hint: the kubelet's probes have no client certificate; keep an http URL for them
  --proxy:
    - {until: "3.5", required: true, one_of: ["off", "on", readonly]}
    - {when: {probe.path: /livez}, none_of: ["on", readonly], hint: "a proxy does not serve this path; remove the flag"}

  # etcd reads the list of members only while its data folder is empty.
  --initial-cluster-state:
    - {required: true, one_of: [new, existing]}
    - when: {--initial-cluster.@count: 1}
      unless: {--proxy: ["on", readonly]}
      none_of: [existing]
      # The last member of a cluster that has shrunk has its data, and runs.
      severity: warning
      hint: list the members to join in --initial-cluster, or start a new cluster with `new`
  --name:
    unless:
      --initial-cluster: {any_of: [unset, "default=http://localhost:2380"]}
      --proxy: ["on", readonly]
      --discovery: set
      --discovery-srv: set
      --discovery-endpoints: set
    required: true
    one_of: [--initial-cluster.@keys]
    hint: give this member the same name in --name and in --initial-cluster
  --initial-cluster:
    unless: {--initial-cluster: {written: false}, --discovery: set, --discovery-srv: set, --discovery-endpoints: set}
    required: true
  --initial-cluster.@values:
    required: true
    unique: true
    hint: write each member as NAME=https://HOST:PORT, with a URL of its own
    .@scheme: {required: true, one_of: [http, https, unix, unixs], hint: "write each member as NAME=https://HOST:PORT"}
    .@after(://): {unless: {.@scheme: [unix, unixs]}, form: host-port}
  # etcd resolves hosts before it compares them, and an IPv6 address has several spellings.
  --initial-cluster.*:
    unless: {--initial-cluster-state: existing, --proxy: ["on", readonly], --initial-cluster: "default=http://localhost:2380"}
    .@after(=):
      unless: {.@before(=): {none_of: [--name]}}
      .@scheme: {one_of: [--initial-advertise-peer-urls.*.@scheme], hint: give this member the same URLs in both flags}
      .@port: {one_of: [--initial-advertise-peer-urls.*.@port], hint: give this member the same URLs in both flags}
      .@host:
        unless: {.@host.@family: IPv6, --initial-advertise-peer-urls.*.@host: {not: {form: ip}}}
        one_of: [--initial-advertise-peer-urls.*.@host]
        hint: give this member the same URLs in both flags
  --initial-advertise-peer-urls.*:
    unless:
      --initial-cluster: {any_of: [unset, "default=http://localhost:2380"]}
      --initial-cluster-state: existing
      --proxy: ["on", readonly]
    .@port: {one_of: [--initial-cluster.@values.@port], hint: give this member the same URLs in both flags}
    .@host:
      unless: {.@host.@family: IPv6, --initial-cluster.@values.@host: {not: {form: ip}}}
      one_of: [--initial-cluster.@values.@host]
      hint: give this member the same URLs in both flags
  --discovery: {excludes: [--initial-cluster, --discovery-srv], form: url}
  --discovery-srv: {excludes: [--initial-cluster]}
  --discovery-endpoints: {requires: [--discovery-token], excludes: [--initial-cluster, --discovery, --discovery-srv]}
  --discovery-token: {requires: [--discovery-endpoints]}
  --discovery-token --discovery-cert --discovery-key --discovery-cacert --discovery-user --discovery-password:
    excludes: [--discovery-proxy]
  --discovery-fallback:
    - {until: "3.5", required: true, one_of: [exit, proxy]}
    - {since: "3.6", unless: {--discovery-fallback: {written: false}}, required: true, one_of: [exit]}

  --cert-file --key-file:
    - {when: {--listen-client-urls.*.@scheme: [https, unixs]}, unless: [--auto-tls], required: true, file: any}
    - {when: {--listen-client-http-urls.*.@scheme: [https, unixs]}, unless: [--auto-tls], required: true}
    - {when: {--listen-metrics-urls.*.@scheme: https}, unless: [--auto-tls], required: true}
  --trusted-ca-file --client-cert-file --client-key-file:
    when: {--listen-client-urls.*.@scheme: [https, unixs], --cert-file: set}
    file: any
  --cert-file: {when: {--listen-client-urls.*.@scheme: [https, unixs], --auto-tls: set}, requires: [--key-file]}
  --key-file: {when: {--listen-client-urls.*.@scheme: [https, unixs], --auto-tls: set}, requires: [--cert-file]}
  --client-cert-file: {when: {--listen-client-urls.*.@scheme: [https, unixs], --cert-file: set}, requires: [--client-key-file]}
  --client-key-file: {when: {--listen-client-urls.*.@scheme: [https, unixs], --cert-file: set}, requires: [--client-cert-file]}
  --peer-cert-file:
    - {requires: [--peer-key-file], file: any}
    - {when: {--listen-peer-urls.*.@scheme: https}, unless: [--peer-auto-tls, --peer-key-file], required: true}
  --peer-key-file: {requires: [--peer-cert-file], file: any}
  --peer-trusted-ca-file: {unless: [--peer-auto-tls], file: any}
  --peer-client-cert-file: {when: [--peer-cert-file], requires: [--peer-client-key-file], file: any}
  --peer-client-key-file: {when: [--peer-cert-file], requires: [--peer-client-cert-file], file: any}
  --peer-cert-allowed-cn: {when: [--peer-cert-file], excludes: [--peer-cert-allowed-hostname]}
  --self-signed-cert-validity:
    - {when: [--auto-tls], unless: [--cert-file], above: 0}
    - {when: [--peer-auto-tls], unless: [--peer-cert-file], above: 0}
  --tls-min-version --tls-max-version: {one_of: [TLS1.2, TLS1.3]}
  --tls-max-version: {when: {--tls-min-version: TLS1.3}, none_of: [TLS1.2]}
  --cipher-suites:
    - {unless: {--cipher-suites: {written: false}}, required: true, excludes: {--tls-min-version: TLS1.3}}
    - when: {--listen-client-urls.*.@scheme: https}
      unless: [--listen-client-http-urls]
      pattern: '.*TLS_ECDHE_(RSA|ECDSA)_WITH_AES_128_GCM_SHA256.*'
      wanted: a list that allows HTTP/2
      hint: add TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 or TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
  --cipher-suites.*:
    required: true
    one_of: [
      TLS_AES_128_GCM_SHA256, TLS_AES_256_GCM_SHA384, TLS_CHACHA20_POLY1305_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA,
      TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA,
      TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305,
      TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, TLS_ECDHE_ECDSA_WITH_RC4_128_SHA, TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA,
      TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA, TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256, TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
      TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA, TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305,
      TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256, TLS_ECDHE_RSA_WITH_RC4_128_SHA, TLS_RSA_WITH_3DES_EDE_CBC_SHA,
      TLS_RSA_WITH_AES_128_CBC_SHA, TLS_RSA_WITH_AES_128_CBC_SHA256, TLS_RSA_WITH_AES_128_GCM_SHA256,
      TLS_RSA_WITH_AES_256_CBC_SHA, TLS_RSA_WITH_AES_256_GCM_SHA384, TLS_RSA_WITH_RC4_128_SHA]

  --auth-token:
    - pattern: '[^,]*(,[^,=]*=[^,=]*)*'
      wanted: a type and then NAME=VALUE options, with commas between
      .@first: {one_of: [simple, jwt]}
      .@keys: {unique: true}
    - when: {--auth-token.@first: jwt}
      .sign-method:
        required: true
        one_of: [RS256, RS384, RS512, PS256, PS384, PS512, ES256, ES384, ES512, HS256, HS384, HS512, EdDSA]
        hint: write a signing method, as in sign-method=RS256
      .priv-key: {unless: {.pub-key: set}, required: true, hint: add priv-key=FILE or pub-key=FILE}
      .pub-key .priv-key: {file: any}
      .ttl: {form: duration, hint: give the option ttl a unit}

  --auto-compaction-mode: [{one_of: [periodic, revision]}, {since: "3.6", required: true}]
  --auto-compaction-retention: {any_of: [{form: integer, min: 0}, {form: duration}]}
  --experimental-compact-hash-check-time --compact-hash-check-time: {above: 0}
  --experimental-corrupt-check-time --corrupt-check-time: {since: "3.6", min: 0}
  --experimental-compaction-sleep-interval:
    - {until: "3.5", min: 0, severity: warning, hint: etcd would crash at its first compaction; remove the flag}
    - {written: false, when: [--compaction-sleep-interval]}
  --max-request-bytes --max-txn-ops: {above: 0, severity: warning, hint: etcd would refuse every write; remove the flag}
  --experimental-enable-lease-checkpoint-persist:
    - {unless: {--feature-gates.@keys: [LeaseCheckpoint, AllAlpha]}, requires: [--experimental-enable-lease-checkpoint]}
    - {written: false, when: {--feature-gates.@keys: LeaseCheckpointPersist}}
  --v2-deprecation:
    - {since: "3.5", until: "3.5", required: true, one_of: [not-yet, write-only, write-only-drop-data, gone]}
    - {since: "3.6", unless: {--v2-deprecation: {written: false}}, one_of: [write-only, write-only-drop-data, gone]}
  --enable-v2: {excludes: {--v2-deprecation: [write-only, write-only-drop-data, gone]}}
  --experimental-distributed-tracing-sampling-rate:
    - {until: "3.5", when: [--experimental-enable-distributed-tracing], min: 0, max: 1000000}
    - {written: false, when: [--distributed-tracing-sampling-rate]}
  --distributed-tracing-sampling-rate: {when: [--enable-distributed-tracing], min: 0, max: 1000000}

  --logger:
    - {until: "3.4", required: true, one_of: [capnslog, zap]}
    - {since: "3.5", required: true, one_of: [zap]}
  --log-level: {until: "3.4", unless: [--debug], required: true, one_of: [debug, info, warn, error, dpanic, panic, fatal]}
  --log-level.@lowercase: {since: "3.5", one_of: [debug, info, warn, error, dpanic, panic, fatal]}
  --log-format: {one_of: [json, console]}
  --log-outputs:
    - {required: true}
    - {until: "3.4", when: {--logger: capnslog}, one_of: [default, stderr, stdout]}
    - when: [--enable-log-rotation]
      pattern: '(std(err|out),)*[^,]+(,std(err|out))*'
      wanted: a list with only one file
      none_of: [default, stderr, stdout]
      hint: name one file to rotate in --log-outputs
  --log-outputs.*: {when: {--log-outputs.@count: {above: 1}}, required: true, none_of: [default, systemd/journal]}
  --log-rotation-config-json:
    {when: [--enable-log-rotation], required: true, pattern: '\s*(\{\s*(".*)?\}|null)\s*', wanted: a JSON object}

  # 3.6 has successors for the experimental flags, and refuses a flag beside its successor.
  --feature-gates.@values: {required: true, form: boolean}
  --feature-gates.@keys:
    since: "3.6"
    until: "3.6"
    one_of: [AllAlpha, AllBeta, CompactHashCheck, InitialCorruptCheck, LeaseCheckpoint, LeaseCheckpointPersist,
             SetMemberLocalAddr, StopGRPCServiceOnDefrag, TxnModeWriteWithSharedBuffer]
  --feature-gates:
    unless: {--feature-gates.@keys: [LeaseCheckpoint, AllAlpha], --experimental-enable-lease-checkpoint: set}
    excludes: {--feature-gates.*: LeaseCheckpointPersist=true}
    hint: add LeaseCheckpoint=true, which this feature gate needs
  --experimental-initial-corrupt-check: {written: false, when: {--feature-gates.@keys: InitialCorruptCheck}}
  --experimental-compact-hash-check-enabled: {written: false, when: {--feature-gates.@keys: CompactHashCheck}}
  --experimental-enable-lease-checkpoint: {written: false, when: {--feature-gates.@keys: LeaseCheckpoint}}
  --experimental-txn-mode-write-with-shared-buffer: {written: false, when: {--feature-gates.@keys: TxnModeWriteWithSharedBuffer}}
  --experimental-stop-grpc-service-on-defrag: {written: false, when: {--feature-gates.@keys: StopGRPCServiceOnDefrag}}
  --experimental-bootstrap-defrag-threshold-megabytes: {written: false, when: [--bootstrap-defrag-threshold-megabytes]}
  --experimental-compact-hash-check-time: {written: false, when: [--compact-hash-check-time]}
  --experimental-compaction-batch-limit: {written: false, when: [--compaction-batch-limit]}
  --experimental-corrupt-check-time: {written: false, when: [--corrupt-check-time]}
  --experimental-distributed-tracing-address: {written: false, when: [--distributed-tracing-address]}
  --experimental-distributed-tracing-instance-id: {written: false, when: [--distributed-tracing-instance-id]}
  --experimental-distributed-tracing-service-name: {written: false, when: [--distributed-tracing-service-name]}
  --experimental-downgrade-check-time: {written: false, when: [--downgrade-check-time]}
  --experimental-enable-distributed-tracing: {written: false, when: [--enable-distributed-tracing]}
  --experimental-memory-mlock: {written: false, when: [--memory-mlock]}
  --experimental-peer-skip-client-san-verification: {written: false, when: [--peer-skip-client-san-verification]}
  --experimental-snapshot-catchup-entries: {written: false, when: [--snapshot-catchup-entries]}
  --experimental-warning-apply-duration: {written: false, when: [--warning-apply-duration]}
  --experimental-warning-unary-request-duration: {written: false, when: [--warning-unary-request-duration]}
  --experimental-watch-progress-notify-interval: {written: false, when: [--watch-progress-notify-interval]}
