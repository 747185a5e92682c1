summary: kube-proxy as a DaemonSet, instead of a static pod
when: KUBE_PROXY_DAEMONSET and not KUBE_PROXY_DISABLE
