SCHEDULER_EXTRA_ARGS:
  meaning: Flags for the scheduler, merged by name.
  type: flags
  aliases: [SCHEDULER_TEST_ARGS, KUBE_SCHEDULER_EXTRA_ARGS]
SCHEDULER_TEST_LOG_LEVEL:
  meaning: The scheduler's log level, written as a flag such as --v=2.
  type: flags
KUBE_SCHEDULER_CONFIG:
  meaning: The text of a KubeSchedulerConfiguration. kubekiln fills in the path of the kubeconfig.
KUBE_SCHEDULER_CPU_REQUEST:
  meaning: The scheduler's CPU request.
  type: quantity
  default: 75m
KUBE_SCHEDULER_RUNASUSER:
  meaning: The user that the scheduler runs as, instead of root. This user must be able to read the scheduler's files.
  type: integer
  min: 0
  example: 2001
  warn:
    when: KUBERNETES_MASTER and KUBE_SCHEDULER_RUNASUSER
    because: the pod will not start while its files in /etc/kubernetes are accessible only to root
    hint: make this user their owner, or unset this setting
KUBE_SCHEDULER_RUNASGROUP:
  meaning: The group that the scheduler runs as.
  type: integer
  min: 0
  example: 2001
