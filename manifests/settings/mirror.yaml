IMAGE_MIRROR:
  meaning: >-
    The site's registry, as HOST[/PREFIX], from which nodes pull every image. quay.io/a/b:1 must be there as
    HOST/PREFIX/quay.io/a/b:1, where `bundle push` puts it.
  type: repository
  example: registry.example/kubernetes
  refuse:
    - when: CONTAINER_RUNTIME == "docker"
      because: Docker can mirror only docker.io, and goes back to the internet if that fails
      hint: use containerd or cri-o; or, on this node, unset IMAGE_MIRROR and boot from a bundle with images
    - when: not CONFIGURE_RUNTIME
      because: CONFIGURE_RUNTIME is false, so the runtime would not use the mirror
      hint: unset CONFIGURE_RUNTIME; or, on this node, unset IMAGE_MIRROR and set up the mirror yourself
    - when: >-
        "." not in IMAGE_MIRROR | split(pat="/") | first and ":" not in IMAGE_MIRROR | split(pat="/") | first
        and IMAGE_MIRROR | split(pat="/") | first != "localhost"
      because: its host has no dot and no port, so a runtime would take it for a name on docker.io
      hint: write the host's full name, or add `:443`
IMAGE_MIRROR_CA:
  meaning: The CA of IMAGE_MIRROR's certificate, if the nodes do not trust it already. This is the certificate's text, and not a path.
  type: certificates
IMAGE_MIRROR_PLAIN_HTTP:
  meaning: Whether IMAGE_MIRROR is reached without TLS.
  type: boolean
  default: false
  refuse:
    when: IMAGE_MIRROR_PLAIN_HTTP and IMAGE_MIRROR_CA
    because: IMAGE_MIRROR_CA is set too, and has no effect without TLS
    hint: unset one of the two
IMAGE_MIRROR_LOGIN:
  meaning: The login for IMAGE_MIRROR, as USER:PASSWORD. Every node stores it, so it should only be able to pull.
  secret: true
  example: puller:example
  refuse:
    when: '":" not in IMAGE_MIRROR_LOGIN'
    because: it has no colon
    hint: write USER:PASSWORD
IMAGE_MIRROR_EXTRA_SOURCES:
  meaning: Further registries whose images are in IMAGE_MIRROR, such as those of your own workloads.
  type: list of registry
IMAGE_MIRROR_EXCEPTIONS:
  meaning: The registries that nodes still pull from directly, with their own runtime's files for them.
  type: list of registry
IMAGE_MIRROR_SOURCES:
  meaning: >-
    All registries that IMAGE_MIRROR stands in for. Defaults to the common public ones, CATALOG_REGISTRIES and
    IMAGE_MIRROR_EXTRA_SOURCES, without IMAGE_MIRROR_EXCEPTIONS.
  type: list of registry
  derive: >-
    {% if IMAGE_MIRROR %}
    {% set public = ["cgr.dev", "cr.fluentbit.io", "docker.elastic.co", "docker.io", "gcr.io", "ghcr.io", "mcr.microsoft.com",
    "nvcr.io", "public.ecr.aws", "quay.io", "registry.gitlab.com", "registry.k8s.io"] %}
    {% set all = [...public, ...(CATALOG_REGISTRIES or []), ...(IMAGE_MIRROR_EXTRA_SOURCES or [])] %}
    {% set direct = [IMAGE_MIRROR | split(pat="/") | first, ...(IMAGE_MIRROR_EXCEPTIONS or [])] %}
    {{ [name for name in all | unique | sort if name not in direct] }}
    {% endif %}
CATALOG_REGISTRIES:
  meaning: >-
    The registries of the images in the bundles and the catalog, including those of addons that are off. kubekiln computes
    this if IMAGE_MIRROR is set, so do not set it.
  type: list of registry
