# This site's API server reserves more memory than the default.
spec:
  containers:
    - name: kube-apiserver
      resources:
        requests: {memory: 1Gi}
