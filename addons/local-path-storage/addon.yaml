summary: The storage class local-path, whose volumes are folders on their pod's node
when: ENABLE_LOCAL_PATH_STORAGE
images: "{{ LOCAL_PATH_HELPER_IMAGE }}"
settings:
  ENABLE_LOCAL_PATH_STORAGE:
    meaning: Whether the cluster has the storage class local-path.
    type: boolean
    default: false
  LOCAL_PATH_DIR:
    meaning: >-
      The folder on each node in which the root-only `volumes` folder is created. Defaults to
      local-path-storage in the distro's state folder.
    type: path
    example: /var/lib/local-path-storage
    derive: "{{ distro.state_dir }}/local-path-storage"
  LOCAL_PATH_DEFAULT_CLASS:
    meaning: Whether local-path is the default storage class.
    type: boolean
    default: true
  LOCAL_PATH_RECLAIM_POLICY:
    meaning: >-
      What happens to a volume's folder when its claim is deleted. This cannot change once the storage class
      exists.
    values: [Delete, Retain]
    default: Delete
  LOCAL_PATH_VERSION:
    meaning: The tag of the provisioner's image.
    type: tag
    default: v0.0.37
  LOCAL_PATH_HELPER_IMAGE:
    meaning: The image of the helper pods that create and delete volume folders. It must contain a shell.
    default: docker.io/library/busybox:1.37.0
