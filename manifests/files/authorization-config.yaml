# kubekiln:
#   summary: The API server's chain of authorizers
#   when: KUBERNETES_MASTER
#   path: etc/kubernetes/authorization/config.yaml
#   content_from: APISERVER_AUTHORIZATION_CONFIG
