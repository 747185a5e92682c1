format: 1
include: [logging]
unless: {--version: [true, raw], --help: set}
kinds: [kubeproxy.config.k8s.io/v1alpha1/KubeProxyConfiguration]
unknown_fields: ignored
config: {flag: --config, overridden_by: [--hostname-override, --v, --vmodule, --log-*, --logging-format], gates: .featureGates}
sources:
  --healthz-port: {default: 10256, keeps_zero: true}
  --metrics-port: {default: 10249, keeps_zero: true}
  .bindAddressHardFail: --bind-address-hard-fail
  .clientConnection.burst: --kube-api-burst
  .clientConnection.kubeconfig: --kubeconfig
  .clientConnection.qps: --kube-api-qps
  .clusterCIDR: --cluster-cidr
  .configSyncPeriod: --config-sync-period
  .conntrack.maxPerCore: --conntrack-max-per-core
  .conntrack.min: --conntrack-min
  .conntrack.tcpCloseWaitTimeout: --conntrack-tcp-timeout-close-wait
  .conntrack.tcpEstablishedTimeout: --conntrack-tcp-timeout-established
  .conntrack.udpStreamTimeout: --conntrack-udp-timeout-stream
  .conntrack.udpTimeout: --conntrack-udp-timeout
  .detectLocal.bridgeInterface: --pod-bridge-interface
  .detectLocal.interfaceNamePrefix: --pod-interface-name-prefix
  .detectLocalMode: --detect-local-mode
  .healthzBindAddress: --healthz-bind-address
  .iptables.masqueradeBit: --iptables-masquerade-bit
  .iptables.minSyncPeriod: --iptables-min-sync-period
  .iptables.syncPeriod: --iptables-sync-period
  .ipvs.excludeCIDRs: --ipvs-exclude-cidrs
  .ipvs.scheduler: --ipvs-scheduler
  .ipvs.syncPeriod: --ipvs-sync-period
  .ipvs.tcpFinTimeout: --ipvs-tcpfin-timeout
  .ipvs.tcpTimeout: --ipvs-tcp-timeout
  .ipvs.udpTimeout: --ipvs-udp-timeout
  .metricsBindAddress: --metrics-bind-address
  .mode: --proxy-mode
  # The nftables mode has no flags of its own.
  .nftables.minSyncPeriod: --iptables-min-sync-period
  .nftables.syncPeriod: --iptables-sync-period
  .nodePortAddresses: --nodeport-addresses
  .oomScoreAdj: --oom-score-adj
  .showHiddenMetricsForVersion: --show-hidden-metrics-for-version
rules:
  .mode:
    - {one_of: [iptables, ipvs, nftables]}
    - {until: "1.32", when: {gate.NFTablesProxyMode: unset}, none_of: [nftables]}
  # These are fine in an init container or a script, but not as extra flags of the probed container.
  --cleanup --init-only --write-config-to:
    unless: {setting.KUBEPROXY_EXTRA_ARGS: unset, probe.port: unset}
    set: false
    hint: with this flag kube-proxy does one task and exits; remove it

  .configSyncPeriod: {above: 0}
  .iptables.syncPeriod: {unless: {.mode: [ipvs, nftables]}, above: 0, min: .iptables.minSyncPeriod}
  .iptables.minSyncPeriod: {unless: {.mode: [ipvs, nftables]}, min: 0, max: 1h}
  .nftables.syncPeriod: {when: {.mode: nftables}, above: 0, min: .nftables.minSyncPeriod}
  .nftables.minSyncPeriod: {when: {.mode: nftables}, min: 0, max: 1h}
  .ipvs.syncPeriod: {when: {.mode: ipvs}, above: 0, min: .ipvs.minSyncPeriod}
  # The flag's default is 1s, but the field's is 0.
  --ipvs-min-sync-period: {when: {.mode: ipvs}, unless: [--config], min: 0, max: --ipvs-sync-period}
  .ipvs.minSyncPeriod .ipvs.tcpTimeout .ipvs.tcpFinTimeout .ipvs.udpTimeout: {when: {.mode: ipvs}, min: 0}
  .ipvs.excludeCIDRs.*: {when: {.mode: ipvs}, required: true, form: cidr}
  .ipvs.scheduler: {when: {.mode: ipvs}, one_of: [dh, fo, lblc, lblcr, lc, mh, nq, ovf, rr, sed, sh, twos, wlc, wrr]}
  .iptables.masqueradeBit: {min: 0, max: 31}
  .nftables.masqueradeBit: {when: {.mode: nftables}, min: 0, max: 31}
  .conntrack.maxPerCore .conntrack.min .conntrack.tcpCloseWaitTimeout .conntrack.tcpEstablishedTimeout: {min: 0}
  .conntrack.udpTimeout .conntrack.udpStreamTimeout: {min: 0}
  .oomScoreAdj: {min: -1000, max: 1000}

  .clientConnection.burst: [{min: 0}, {when: {.clientConnection.qps: {above: 0}}, none_of: [0]}]
  # From 1.34 on, kube-proxy answers no probe until it has listed the nodes.
  .clientConnection.kubeconfig:
    - {file: any}
    - until: "1.33"
      when: {--master.@scheme: https}
      required: true
      severity: warning
      hint: without a kubeconfig it cannot read Services; beside --config, only clientConnection.kubeconfig counts
    - since: "1.34"
      when: {--master.@scheme: https}
      required: true
      hint: name a kubeconfig; beside --config, only clientConnection.kubeconfig counts
  --master.@scheme.@lowercase:
    - {until: "1.33", one_of: [http, https], severity: warning}
    - {since: "1.34", one_of: [http, https]}
  .clientConnection.acceptContentTypes:
    since: "1.34"
    pattern: '.*(application/(json|yaml|cbor|vnd\.kubernetes\.protobuf)|\*).*'
    wanted: a list with application/json or application/vnd.kubernetes.protobuf

  .detectLocalMode: {one_of: [ClusterCIDR, NodeCIDR, BridgeInterface, InterfaceNamePrefix]}
  .detectLocal.bridgeInterface: {when: {.detectLocalMode: BridgeInterface}, required: true}
  .detectLocal.interfaceNamePrefix: {when: {.detectLocalMode: InterfaceNamePrefix}, required: true}
  .clusterCIDR:
    unless: {.detectLocalMode: [NodeCIDR, BridgeInterface, InterfaceNamePrefix]}
    .*: {required: true, form: cidr}
    .*.@family: {unique: true, hint: "write one range, or one of each IP family"}
  --cluster-cidr:
    unless: {--cluster-cidr: {written: false}, --config: set, .detectLocalMode: [NodeCIDR, BridgeInterface, InterfaceNamePrefix]}
    required: true
  .nodePortAddresses.*:
    - {required: true, any_of: [{form: cidr}, primary]}
    - {when: {.nodePortAddresses.@count: {above: 1}}, none_of: [primary], hint: write either `primary` or ranges}

  .bindAddress: {form: ip}
  .healthzBindAddress .metricsBindAddress:
    any_of: [{form: ip}, {form: host-port}]
    .@host: {required: true, form: ip}
    .@port: {min: 1}
  # Beside a file these flags are ignored, but still parsed.
  --healthz-bind-address --metrics-bind-address:
    unless: {--config: unset}
    any_of: [{form: ip}, {form: host-port}]
    .@host: {required: true, form: ip}
  # A port flag counts only beside an address without a port, but 0 always clears the address.
  --metrics-port:
    - {unless: [--config], none_of: [0]}
    - {when: {--metrics-bind-address: {form: ip}}, unless: [--config], min: 0, max: 65535}
  --healthz-port:
    - {when: {--healthz-bind-address: {form: ip}}, unless: [--config], min: 0, max: 65535}
    - unless: {--config: set, probe.port: [.metricsBindAddress.@port, --metrics-port]}
      none_of: [0]
      hint: this turns the health checks off, so the kubelet would keep killing the pod; remove the flag
  .metricsBindAddress.@port:
    when: [.bindAddressHardFail]
    unless: {--healthz-port: 0, .healthzBindAddress.@host: {none_of: [0.0.0.0, "::", .metricsBindAddress.@host]}}
    none_of: [.healthzBindAddress.@port]
  probe.port:
    unless: {probe.port: [.metricsBindAddress.@port, --metrics-port], .healthzBindAddress.@port: unset, --healthz-port: 0}
    one_of: [.healthzBindAddress.@port]
    hint: the kubelet would keep killing the pod; write the probes' port in the health address, or patch the probes
  .healthzBindAddress.@host:
    unless: {probe.port: [.metricsBindAddress.@port, --metrics-port]}
    one_of: [0.0.0.0, "::", probe.host]
    hint: the kubelet would keep killing the pod; patch its probes, or keep their address

  .showHiddenMetricsForVersion:
    - {until: "1.31", one_of: ["1.30"]}
    - {since: "1.32", until: "1.32", one_of: ["1.31"]}
    - {since: "1.33", until: "1.33", one_of: ["1.32"]}
    - {since: "1.34", until: "1.34", one_of: ["1.33"]}
    - {since: "1.35", until: "1.35", one_of: ["1.34"]}
    - {since: "1.36", until: "1.36", one_of: ["1.35"]}
    - {since: "1.37", until: "1.37", one_of: ["1.36"]}
