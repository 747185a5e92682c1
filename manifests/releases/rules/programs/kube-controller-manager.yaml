format: 1
include: [serving, logging, leader-election, delegated-auth]
unless: {--version: [true, raw], --help: set}
sources:
  --node-cidr-mask-size-ipv4: {default: 24}
  --node-cidr-mask-size-ipv6: {default: 64}
rules:
  --controllers.*:
    required: true
    none_of: ["-*"]
    .@trim(-): {one_of: ["*", table.controllers]}
  --leader-elect-resource-name --leader-elect-resource-namespace:
    {when: [--leader-elect], required: true, form: subdomain, severity: warning, hint: no controller runs without a valid Lease}
  --leader-migration-config: {when: [--enable-leader-migration], file: leader-migration}
  --cloud-provider: {one_of: [external], hint: "use `external`, and run your cloud's own controller manager"}
  --external-cloud-volume-plugin: {until: "1.31", when: {--cloud-provider: external}, one_of: [external], hint: remove the flag}

  --concurrent-cron-job-syncs --concurrent-daemonset-syncs --concurrent-ephemeralvolume-syncs --concurrent-job-syncs: {min: 1}
  --concurrent-horizontal-pod-autoscaler-syncs --concurrent-statefulset-syncs: {min: 1}
  --concurrent-device-taint-eviction-syncs --concurrent-resourceclaim-syncs: {since: "1.36", min: 1}
  --concurrent-service-endpoint-syncs --mirroring-concurrent-service-endpoint-syncs: {min: 1, max: 50}
  --concurrent-deployment-syncs --concurrent-replicaset-syncs --concurrent-namespace-syncs --concurrent-gc-syncs:
    {min: 1, severity: warning, hint: a controller without workers does nothing}
  --max-endpoints-per-slice --mirroring-max-endpoints-per-subset: {min: 1, max: 1000}
  --attach-detach-reconcile-sync-period: {min: 1s}

  --cluster-signing-kubelet-serving-cert-file: {requires: [--cluster-signing-kubelet-serving-key-file]}
  --cluster-signing-kubelet-serving-key-file: {requires: [--cluster-signing-kubelet-serving-cert-file]}
  --cluster-signing-kubelet-client-cert-file: {requires: [--cluster-signing-kubelet-client-key-file]}
  --cluster-signing-kubelet-client-key-file: {requires: [--cluster-signing-kubelet-client-cert-file]}
  --cluster-signing-kube-apiserver-client-cert-file: {requires: [--cluster-signing-kube-apiserver-client-key-file]}
  --cluster-signing-kube-apiserver-client-key-file: {requires: [--cluster-signing-kube-apiserver-client-cert-file]}
  --cluster-signing-legacy-unknown-cert-file: {requires: [--cluster-signing-legacy-unknown-key-file]}
  --cluster-signing-legacy-unknown-key-file: {requires: [--cluster-signing-legacy-unknown-cert-file]}
  --cluster-signing-kubelet-serving-cert-file --cluster-signing-kubelet-serving-key-file: &signer
    - excludes: [--cluster-signing-cert-file, --cluster-signing-key-file]
      hint: to give each signer its own files, remove --cluster-signing-cert-file and --cluster-signing-key-file
    - when: {--controllers.*: ["*", csrsigning, certificatesigningrequest-signing-controller]}
      unless: {--controllers.*: [-csrsigning, -certificatesigningrequest-signing-controller]}
      file: any
  --cluster-signing-kubelet-client-cert-file --cluster-signing-kubelet-client-key-file: *signer
  --cluster-signing-kube-apiserver-client-cert-file --cluster-signing-kube-apiserver-client-key-file: *signer
  --cluster-signing-legacy-unknown-cert-file --cluster-signing-legacy-unknown-key-file: *signer

  # A controller checks the flags below as it starts, so they matter only while it is on.
  --cluster-signing-cert-file --cluster-signing-key-file:
    when:
      --cluster-signing-cert-file: set
      --cluster-signing-key-file: set
      --controllers.*: ["*", csrsigning, certificatesigningrequest-signing-controller]
    unless: {--controllers.*: [-csrsigning, -certificatesigningrequest-signing-controller]}
    file: any
  --service-account-private-key-file:
    when: {--controllers.*: ["*", serviceaccount-token, serviceaccount-token-controller]}
    unless: {--controllers.*: [-serviceaccount-token, -serviceaccount-token-controller]}
    file: any
  --root-ca-file:
    when: {--controllers.*: ["*", root-ca-cert-publisher, root-ca-certificate-publisher-controller]}
    unless: {--controllers.*: [-root-ca-cert-publisher, -root-ca-certificate-publisher-controller]}
    file: any
  --pv-recycler-pod-template-filepath-hostpath --pv-recycler-pod-template-filepath-nfs:
    when: {--controllers.*: ["*", persistentvolume-binder, persistentvolume-binder-controller]}
    unless: {--controllers.*: [-persistentvolume-binder, -persistentvolume-binder-controller]}
    file: any
  --legacy-service-account-token-clean-up-period:
    when: {--controllers.*: ["*", legacy-service-account-token-cleaner, legacy-serviceaccount-token-cleaner-controller]}
    unless: {--controllers.*: [-legacy-service-account-token-cleaner, -legacy-serviceaccount-token-cleaner-controller]}
    .: {above: 0}
  --horizontal-pod-autoscaler-sync-period:
    when: {--controllers.*: ["*", horizontalpodautoscaling, horizontal-pod-autoscaler-controller]}
    unless: {--controllers.*: [-horizontalpodautoscaling, -horizontal-pod-autoscaler-controller]}
    .: {above: 0}
  --enable-garbage-collector:
    when: {gate.StorageVersionMigrator: true, --controllers.*: ["*", svm, storage-version-migrator-controller]}
    unless: {--controllers.*: [-svm, -storage-version-migrator-controller], gate.InformerResourceVersion: false}
    .: {one_of: [true], hint: "turn it on, or turn off the feature gate StorageVersionMigrator"}

  --cidr-allocator-type:
    - {since: "1.32", one_of: [RangeAllocator]}
    - when: {--allocate-node-cidrs: true, --controllers.*: ["*", nodeipam, node-ipam-controller]}
      unless: {--controllers.*: [-nodeipam, -node-ipam-controller]}
      required: true
      .: {until: "1.31", one_of: [RangeAllocator]}
  --service-cluster-ip-range:
    - .@count: {max: 2}
    - when: {--allocate-node-cidrs: true, --controllers.*: ["*", nodeipam, node-ipam-controller]}
      unless: {--controllers.*: [-nodeipam, -node-ipam-controller]}
      .*.@family: {unique: true}
  --cluster-cidr:
    when: {--allocate-node-cidrs: true, --controllers.*: ["*", nodeipam, node-ipam-controller]}
    unless: {--controllers.*: [-nodeipam, -node-ipam-controller]}
    required: true
    .*.@family: {unique: true}
    .*:
      required: true
      form: cidr
      # A node's range must fit in the pods' range, and an IPv6 range may hold only 65,536 of them.
      .@prefix:
        - {when: [--node-cidr-mask-size], max: --node-cidr-mask-size}
        - {when: {.@family: IPv6, --node-cidr-mask-size: set}, min: --node-cidr-mask-size - 16}
        - {when: {.@family: IPv4}, unless: [--node-cidr-mask-size], max: --node-cidr-mask-size-ipv4}
        - when: {.@family: IPv6}
          unless: [--node-cidr-mask-size]
          max: --node-cidr-mask-size-ipv6
          min: --node-cidr-mask-size-ipv6 - 16
  # A mask that is longer than an address stops the controller as soon as any node has a range.
  --node-cidr-mask-size:
    when: {--allocate-node-cidrs: true, --controllers.*: ["*", nodeipam, node-ipam-controller]}
    unless: {--controllers.*: [-nodeipam, -node-ipam-controller]}
    .:
      - excludes:
          --cluster-cidr.@count: {min: 2}
          --node-cidr-mask-size-ipv4: {written: true}
          --node-cidr-mask-size-ipv6: {written: true}
        hint: use only --node-cidr-mask-size-ipv4 and --node-cidr-mask-size-ipv6
      - {when: {--cluster-cidr.@family: IPv4}, max: 32}
      - {when: {--cluster-cidr.@family: IPv6}, max: 128}
  --node-cidr-mask-size-ipv4:
    when: {--allocate-node-cidrs: true, --controllers.*: ["*", nodeipam, node-ipam-controller]}
    unless: {--controllers.*: [-nodeipam, -node-ipam-controller]}
    .:
      - {unless: {--cluster-cidr.*.@family: IPv4}, written: false, hint: "remove the flag, since the pods have no IPv4 range"}
      - {max: 32}
  --node-cidr-mask-size-ipv6:
    when: {--allocate-node-cidrs: true, --controllers.*: ["*", nodeipam, node-ipam-controller]}
    unless: {--controllers.*: [-nodeipam, -node-ipam-controller]}
    .:
      - {unless: {--cluster-cidr.*.@family: IPv6}, written: false, hint: "remove the flag, since the pods have no IPv6 range"}
      - {max: 128}
