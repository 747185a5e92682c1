#cloud-config
# A node of Container-Optimized OS, which forgets /etc and runs this at every start. On Debian or Ubuntu it runs
# once, and the units that it writes take over.
#
# The machine's disk has kubekiln in /var/lib/toolbox, where programs can run, and the rest in /var/lib/cluster.
# `secrets` is kube-master-certs or kube-node-certs. It is not in this file, which pods may be able to read.
runcmd:
  - set -e
  - cd /var/lib/cluster
  - /var/lib/toolbox/kubekiln boot -b cluster.tar.gz --trust release.pub -e kube-env -e secrets --start
