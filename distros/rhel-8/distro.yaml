summary: Red Hat Enterprise Linux 7 and 8, and their rebuilds
parent: rhel
os_release: ["platform:el8", rhel@7, rhel@8, rocky@8, almalinux@8, centos@7, centos@8, ol@7, ol@8]
facts:
  # The kernel is older than kube-proxy's nftables mode needs.
  proxy_mode: iptables
