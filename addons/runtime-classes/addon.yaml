summary: A RuntimeClass for each sandbox, which schedules pods on the nodes that have that sandbox
when: SANDBOX_RUNTIMES
