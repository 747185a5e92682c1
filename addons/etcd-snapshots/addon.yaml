summary: Saves a snapshot of etcd on a master's disk, on a schedule
when: ENABLE_ETCD_SNAPSHOTS
settings:
  ENABLE_ETCD_SNAPSHOTS:
    meaning: Whether a CronJob saves snapshots of etcd on the masters.
    type: boolean
    default: false
  ETCD_SNAPSHOT_SCHEDULE:
    meaning: When a snapshot is taken, in cron's syntax and in UTC.
    default: 0 */6 * * *
  ETCD_SNAPSHOT_COUNT:
    meaning: How many snapshots each master keeps.
    type: integer
    min: 1
    default: 8
  ETCD_SNAPSHOT_DIR:
    meaning: The masters' folder for snapshots.
    type: path
    default: /var/lib/etcd-snapshots
  ETCD_SNAPSHOT_HELPER_IMAGE:
    meaning: The image that names the snapshots and deletes the old ones. It must contain a shell.
    default: docker.io/library/busybox:1.37.0
