# kubekiln:
#   summary: How the API server identifies users, such as through OIDC
#   when: KUBERNETES_MASTER
#   path: etc/kubernetes/authentication/config.yaml
#   content_from: APISERVER_AUTHENTICATION_CONFIG
