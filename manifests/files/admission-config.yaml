# kubekiln:
#   summary: The configuration of the API server's admission plugins
#   when: KUBERNETES_MASTER
#   path: etc/kubernetes/admission/config.yaml
#   content_from: APISERVER_ADMISSION_CONFIG
