# Leader election, in the controller manager and the scheduler.
format: 1
sources:
  .leaderElection.leaderElect: --leader-elect
  .leaderElection.leaseDuration: --leader-elect-lease-duration
  .leaderElection.renewDeadline: --leader-elect-renew-deadline
  .leaderElection.retryPeriod: --leader-elect-retry-period
  .leaderElection.resourceLock: --leader-elect-resource-lock
rules:
  .leaderElection.resourceLock: {when: [.leaderElection.leaderElect], required: true, one_of: [leases]}
  .leaderElection.retryPeriod: {when: [.leaderElection.leaderElect], above: 0}
  .leaderElection.renewDeadline:
    when: [.leaderElection.leaderElect]
    above: 1.2 * .leaderElection.retryPeriod
    below: .leaderElection.leaseDuration
    hint: keep the retry period well below the renew deadline, and that deadline below the lease duration
