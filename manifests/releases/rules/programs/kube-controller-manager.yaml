format: 1
include: [serving, leader-election]
unless: [--version, --help]
sources:
  --node-cidr-mask-size-ipv4: {default: 24}
rules:
  --controllers.*.@trim(-): {one_of: ["*", table.controllers]}
  --cluster-cidr.*:
    when: {--allocate-node-cidrs: true, --node-cidr-mask-size: unset}
    .@prefix: {when: {.@family: IPv4}, max: --node-cidr-mask-size-ipv4}
