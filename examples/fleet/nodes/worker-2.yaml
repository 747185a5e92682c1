KUBERNETES_MASTER: false
NODE_NAME: worker-2
NODE_IP: 192.0.2.22
NODE_LABELS: example.com/rack=2
NODE_TAINTS: dedicated=batch:NoSchedule
