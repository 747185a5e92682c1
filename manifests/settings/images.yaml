KUBE_DOCKER_REGISTRY:
  meaning: The registry for the images of the API server, controller manager, scheduler and kube-proxy.
  type: repository
  default: registry.k8s.io
  warn:
    when: KUBE_DOCKER_REGISTRY in ["k8s.gcr.io", "gcr.io/google_containers", "gcr.io/google-containers"]
    because: "{{ KUBE_DOCKER_REGISTRY }} gets no new images"
    hint: unset it to use registry.k8s.io; for your own registry, set IMAGE_MIRROR
KUBE_ADDON_REGISTRY:
  meaning: The registry that replaces registry.k8s.io for etcd, pause and the containers of every addon, including your own.
  type: repository
  default: registry.k8s.io
  warn:
    when: KUBE_ADDON_REGISTRY in ["k8s.gcr.io", "gcr.io/google_containers", "gcr.io/google-containers"]
    because: "{{ KUBE_ADDON_REGISTRY }} gets no new images"
    hint: unset it to use registry.k8s.io; for your own registry, set IMAGE_MIRROR
KUBE_IMAGE_TAG:
  meaning: The tag of the images in KUBE_DOCKER_REGISTRY. Defaults to the Kubernetes version.
  type: tag
  derive: 'v{{ KUBERNETES_VERSION | replace(from="+", to="_") }}'
KUBE_API_SERVER_DOCKER_TAG:
  meaning: The API server's image tag, instead of KUBE_IMAGE_TAG.
  type: tag
  aliases: KUBE_APISERVER_DOCKER_TAG
KUBE_CONTROLLER_MANAGER_DOCKER_TAG:
  meaning: The controller manager's image tag, instead of KUBE_IMAGE_TAG.
  type: tag
KUBE_SCHEDULER_DOCKER_TAG:
  meaning: The scheduler's image tag, instead of KUBE_IMAGE_TAG.
  type: tag
KUBE_PROXY_DOCKER_TAG:
  meaning: kube-proxy's image tag, instead of KUBE_IMAGE_TAG.
  type: tag
