CONTROLLER_MANAGER_EXTRA_ARGS:
  meaning: Flags for the controller manager, merged by name.
  type: flags
  aliases: CONTROLLER_MANAGER_TEST_ARGS
KUBE_CONTROLLER_MANAGER_EXTRA_ARGS:
  meaning: More flags for the controller manager, merged after CONTROLLER_MANAGER_EXTRA_ARGS.
  type: flags
  aliases: KUBE_CONTROLLER_MANAGER_TEST_ARGS
CONTROLLER_MANAGER_TEST_LOG_LEVEL:
  meaning: The controller manager's log level, written as a flag such as --v=2.
  type: flags
RUN_CONTROLLERS:
  meaning: The controllers to run. A * means the default controllers, and -NAME disables one.
  type: list of text
  default: "*,bootstrapsigner,tokencleaner"
  warn:
    when: KUBERNETES_MASTER and "-node-ipam-controller" in RUN_CONTROLLERS and not CLOUD_PROVIDER_FLAG
    because: without node-ipam-controller or a cloud provider, nodes get no range of pod addresses
    hint: remove -node-ipam-controller, unless your pod network assigns addresses itself
TERMINATED_POD_GC_THRESHOLD:
  meaning: The number of finished pods to keep.
  type: integer
CLUSTER_SIGNING_DURATION:
  meaning: The maximum lifetime of the certificates that the cluster issues.
  type: duration
  example: 8760h
KUBE_CONTROLLER_MANAGER_CPU_REQUEST:
  meaning: The controller manager's CPU request.
  type: quantity
  default: 200m
KUBE_CONTROLLER_MANAGER_RUNASUSER:
  meaning: >-
    The user that the controller manager runs as, instead of root. This user must be able to read the
    controller manager's files.
  type: integer
  min: 0
  example: 2003
  warn:
    when: KUBERNETES_MASTER and KUBE_CONTROLLER_MANAGER_RUNASUSER
    because: the pod will not start while its files in /etc/kubernetes are accessible only to root
    hint: make this user their owner, or unset this setting
KUBE_CONTROLLER_MANAGER_RUNASGROUP:
  meaning: The group that the controller manager runs as.
  type: integer
  min: 0
  example: 2003
