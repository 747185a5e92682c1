summary: A RuntimeClass for each sandbox, whose pods go to the nodes that have it
when: SANDBOX_RUNTIMES
