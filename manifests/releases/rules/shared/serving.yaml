# The HTTPS listener, metrics and emulation of the API server, the controller manager and the scheduler.
format: 1
rules:
  --secure-port: {min: 0, max: 65535}
  probe.port:
    unless: {--secure-port: {any_of: [{below: 0}, {above: 65535}]}}
    one_of: [--secure-port]
    id: conflicting-options
    hint: the kubelet would keep killing the pod; give its probes the port that it listens on
  --bind-address:
    one_of: [0.0.0.0, "::", probe.host]
    hint: the kubelet would keep killing the pod; patch its probes, or keep their address

  --tls-cert-file: {unless: {--secure-port: 0}, requires: [--tls-private-key-file], file: any}
  --tls-private-key-file: {unless: {--secure-port: 0}, requires: [--tls-cert-file], file: any}
  --tls-sni-cert-key:
    - {unless: {--tls-sni-cert-key: {written: false}}, required: true}
    - pattern: '[^,:]+,[^,:]+(,[^,:]+,[^,:]+)*(:.*[^: ] *)?'
      wanted: "`CERTIFICATE,KEY` or `CERTIFICATE,KEY:NAME,NAME`"
  --tls-sni-cert-key.@before(:).*: {unless: {--secure-port: 0}, file: any}
  --tls-min-version: {unless: {--secure-port: 0}, one_of: [VersionTLS10, VersionTLS11, VersionTLS12, VersionTLS13]}
  --tls-cipher-suites.*:
    unless: {--secure-port: 0}
    required: true
    one_of: [
      TLS_AES_128_GCM_SHA256, TLS_AES_256_GCM_SHA384, TLS_CHACHA20_POLY1305_SHA256,
      TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
      TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA, TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305,
      TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, TLS_ECDHE_ECDSA_WITH_RC4_128_SHA, TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA,
      TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA, TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256, TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
      TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA, TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305,
      TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256, TLS_ECDHE_RSA_WITH_RC4_128_SHA, TLS_RSA_WITH_3DES_EDE_CBC_SHA,
      TLS_RSA_WITH_AES_128_CBC_SHA, TLS_RSA_WITH_AES_128_CBC_SHA256, TLS_RSA_WITH_AES_128_GCM_SHA256,
      TLS_RSA_WITH_AES_256_CBC_SHA, TLS_RSA_WITH_AES_256_GCM_SHA384, TLS_RSA_WITH_RC4_128_SHA]
  --tls-cipher-suites:
    unless: {--secure-port: 0, --tls-min-version: VersionTLS13, --disable-http2-serving: true}
    pattern: '.*TLS_ECDHE_(RSA|ECDSA)_WITH_AES_128_GCM_SHA256.*'
    wanted: a list with TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 or TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
    hint: add both, since HTTP/2 needs one of them

  --client-ca-file --requestheader-client-ca-file: {unless: {--secure-port: 0}, file: any}
  --requestheader-username-headers.* --requestheader-group-headers.* --requestheader-uid-headers.*:
    required: true
    hint: remove the empty item
  --requestheader-extra-headers-prefix.* --requestheader-allowed-names.*: {required: true, hint: remove the empty item}
  --requestheader-uid-headers:
    requires: {gate.RemoteRequestHeaderUID: true}
    pattern: '(.*,)?(?i:x-remote-uid)(,.*)?'
    wanted: a list with X-Remote-Uid

  --allow-metric-labels:
    - {unless: {--allow-metric-labels: {written: false}}, required: true}
    - {pattern: '"?[A-Za-z_:][\w:]*,[A-Za-z_]\w*=.*', wanted: "`METRIC,LABEL=VALUE,VALUE`"}
  --show-hidden-metrics-for-version:
    - {until: "1.31", pattern: '1\.30', wanted: "the previous release, `1.30`"}
    - {since: "1.32", until: "1.32", pattern: '1\.31', wanted: "the previous release, `1.31`"}
    - {since: "1.33", until: "1.33", pattern: '1\.32', wanted: "the previous release, `1.32`"}
    - {since: "1.34", until: "1.34", pattern: '1\.33', wanted: "the previous release, `1.33`"}
    - {since: "1.35", until: "1.35", pattern: '1\.34', wanted: "the previous release, `1.34`"}
    - {since: "1.36", until: "1.36", pattern: '1\.35', wanted: "the previous release, `1.35`"}
    - {since: "1.37", pattern: '1\.\d+', wanted: "the previous release, such as `1.36`"}
  --emulated-version.@count: {max: 1}
  --emulated-version.*.@trim(kube=).@trim(v):
    - {until: "1.31", pattern: '1\.31(\.0)?', wanted: "`1.31`"}
    - {since: "1.32", until: "1.32", pattern: '1\.3[12](\.0)?', wanted: "`1.31` or `1.32`"}
    - {since: "1.33", until: "1.33", pattern: '1\.3[1-3](\.0)?', wanted: a minor release from 1.31 to 1.33}
    - {since: "1.34", until: "1.34", pattern: '1\.3[1-4](\.0)?', wanted: a minor release from 1.31 to 1.34}
    - {since: "1.35", until: "1.35", pattern: '1\.3[2-5](\.0)?', wanted: a minor release from 1.32 to 1.35}
    - {since: "1.36", until: "1.36", pattern: '1\.3[3-6](\.0)?', wanted: a minor release from 1.33 to 1.36}
    - {since: "1.37", pattern: '1\.(3[4-9]|[4-9]\d)(\.0)?', wanted: this minor release or one of the three before it}
