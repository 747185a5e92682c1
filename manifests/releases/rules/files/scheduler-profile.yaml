# One item of the scheduler's `profiles`.
format: 1
rules:
  .schedulerName: {unless: {.schedulerName: {written: false}}, required: true}
  .percentageOfNodesToScore: {min: 0, max: 100}

  .plugins:
    .multiPoint .preEnqueue .queueSort .preFilter .filter .postFilter .preScore .score .reserve .permit .preBind .bind .postBind:
      .enabled.*.name:
        - {required: true, unique: true}
        - {until: "1.34", none_of: [GangScheduling, NodeDeclaredFeatures], hint: this plugin needs Kubernetes 1.35}
        - {until: "1.35", none_of: [PodGroupPodsCount, TopologyPlacementGenerator], hint: this plugin needs Kubernetes 1.36}
    .multiPoint.enabled.*.name:
      {since: "1.32", none_of: [AzureDiskLimits, CinderLimits, EBSLimits, GCEPDLimits], hint: use NodeVolumeLimits}
    .preEnqueue.enabled.*.name: {until: "1.31", none_of: [DefaultPreemption]}
    .preScore.enabled.*.name .postBind.enabled.*.name: {since: "1.32", until: "1.36", none_of: [DynamicResources]}
    .score.enabled.*.name: {until: "1.34", none_of: [DynamicResources]}
    # The scheduler takes a negative running total of the weights for an overflow.
    .score.enabled.@first.weight: {unless: {.multiPoint.disabled.*.name: "*", .score.disabled.*.name: "*"}, min: 0}
    # A later release, or a second scheduler with an image of its own, may have further plugins.
    .:
      until: "1.36"
      .multiPoint.enabled.*.name:
        one_of: &stock [AzureDiskLimits, CinderLimits, DefaultBinder, DefaultPreemption, DynamicResources, EBSLimits, GCEPDLimits,
          GangScheduling, ImageLocality, InterPodAffinity, NodeAffinity, NodeDeclaredFeatures, NodeName, NodePorts,
          NodeResourcesBalancedAllocation, NodeResourcesFit, NodeUnschedulable, NodeVolumeLimits, PodGroupPodsCount,
          PodTopologySpread, PrioritySort, SchedulingGates, TaintToleration, TopologyPlacementGenerator, VolumeBinding,
          VolumeRestrictions, VolumeZone]
        id: unknown-plugin
        severity: error on the node
        hint: fix the name; a custom scheduler needs `--allow unknown-plugin`
      .preEnqueue.enabled.*.name:
        one_of: [DefaultPreemption, DynamicResources, GangScheduling, SchedulingGates]
        id: unknown-plugin
        severity: error on the node
        hint: fix the name or the extension point; a custom scheduler needs `--allow unknown-plugin`
      .queueSort.enabled.*.name:
        one_of: [PrioritySort]
        id: unknown-plugin
        severity: error on the node
        hint: fix the name or the extension point; a custom scheduler needs `--allow unknown-plugin`
      .preFilter.enabled.*.name:
        one_of: [DynamicResources, InterPodAffinity, NodeAffinity, NodeDeclaredFeatures, NodePorts, NodeResourcesFit,
          NodeVolumeLimits, PodTopologySpread, VolumeBinding, VolumeRestrictions, VolumeZone]
        id: unknown-plugin
        severity: error on the node
        hint: fix the name or the extension point; a custom scheduler needs `--allow unknown-plugin`
      .filter.enabled.*.name:
        one_of: [DynamicResources, InterPodAffinity, NodeAffinity, NodeDeclaredFeatures, NodeName, NodePorts, NodeResourcesFit,
          NodeUnschedulable, NodeVolumeLimits, PodTopologySpread, TaintToleration, VolumeBinding, VolumeRestrictions, VolumeZone]
        id: unknown-plugin
        severity: error on the node
        hint: fix the name or the extension point; a custom scheduler needs `--allow unknown-plugin`
      .postFilter.enabled.*.name:
        one_of: [DefaultPreemption, DynamicResources]
        id: unknown-plugin
        severity: error on the node
        hint: fix the name or the extension point; a custom scheduler needs `--allow unknown-plugin`
      .preScore.enabled.*.name:
        one_of: [DynamicResources, InterPodAffinity, NodeAffinity, NodeResourcesBalancedAllocation, NodeResourcesFit,
          PodTopologySpread, TaintToleration, VolumeBinding]
        id: unknown-plugin
        severity: error on the node
        hint: fix the name or the extension point; a custom scheduler needs `--allow unknown-plugin`
      .score.enabled.*.name:
        one_of: [DynamicResources, ImageLocality, InterPodAffinity, NodeAffinity, NodeResourcesBalancedAllocation,
          NodeResourcesFit, PodTopologySpread, TaintToleration, VolumeBinding]
        id: unknown-plugin
        severity: error on the node
        hint: fix the name or the extension point; a custom scheduler needs `--allow unknown-plugin`
      .reserve.enabled.*.name .preBind.enabled.*.name:
        one_of: [DynamicResources, VolumeBinding]
        id: unknown-plugin
        severity: error on the node
        hint: fix the name or the extension point; a custom scheduler needs `--allow unknown-plugin`
      .permit.enabled.*.name:
        one_of: [GangScheduling]
        id: unknown-plugin
        severity: error on the node
        hint: fix the name or the extension point; a custom scheduler needs `--allow unknown-plugin`
      .bind.enabled.*.name:
        one_of: [DefaultBinder]
        id: unknown-plugin
        severity: error on the node
        hint: fix the name or the extension point; a custom scheduler needs `--allow unknown-plugin`
      .postBind.enabled.*.name:
        one_of: [DynamicResources]
        id: unknown-plugin
        severity: error on the node
        hint: fix the name or the extension point; a custom scheduler needs `--allow unknown-plugin`
    .queueSort.enabled:
      - {when: {.queueSort.disabled.*.name: ["*", PrioritySort]}, required: true, hint: enable PrioritySort}
      - when: {.multiPoint.disabled.*.name: ["*", PrioritySort]}
        unless: {.multiPoint.enabled.*.name: {any_of: [PrioritySort, {none_of: *stock}]}}
        required: true
        hint: enable PrioritySort
    .bind.enabled:
      - {when: {.bind.disabled.*.name: ["*", DefaultBinder]}, required: true, hint: enable DefaultBinder}
      - when: {.multiPoint.disabled.*.name: ["*", DefaultBinder]}
        unless: {.multiPoint.enabled.*.name: {any_of: [DefaultBinder, {none_of: *stock}]}}
        required: true
        hint: enable DefaultBinder

  .pluginConfig.*.name: {unique: true, none_of: [AzureDiskLimits, CinderLimits, EBSLimits, GCEPDLimits]}
  .pluginConfig.*:
    .args:
      - when:
          .name: [DefaultPreemption, InterPodAffinity, NodeAffinity, NodeResourcesBalancedAllocation, NodeResourcesFit,
            PodTopologySpread, VolumeBinding]
        .apiVersion: {one_of: [kubescheduler.config.k8s.io/v1]}
      - when: {.name: DefaultPreemption}
        schema: kubescheduler.config.k8s.io/v1/DefaultPreemptionArgs
        .kind: {one_of: [DefaultPreemptionArgs]}
        .minCandidateNodesPercentage: {min: 0, max: 100}
        .minCandidateNodesAbsolute: [{min: 0}, {when: {.minCandidateNodesPercentage: 0}, none_of: [0]}]
      - when: {.name: DynamicResources}
        since: "1.34"
        schema: kubescheduler.config.k8s.io/v1/DynamicResourcesArgs
        .kind: {one_of: [DynamicResourcesArgs]}
        .filterTimeout: {min: 0, requires: [gate.DRASchedulerFilterTimeout]}
        .bindingTimeout: {since: "1.35", min: 1s}
      - when: {.name: InterPodAffinity}
        schema: kubescheduler.config.k8s.io/v1/InterPodAffinityArgs
        .kind: {one_of: [InterPodAffinityArgs]}
        .hardPodAffinityWeight: {min: 0, max: 100}
      - when: {.name: NodeAffinity}
        schema: kubescheduler.config.k8s.io/v1/NodeAffinityArgs
        .kind: {one_of: [NodeAffinityArgs]}
        .addedAffinity:
          .requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.*: {document: scheduler-node-term}
          .preferredDuringSchedulingIgnoredDuringExecution.*: {.preference: {when: [.weight], document: scheduler-node-term}}
      - when: {.name: NodeResourcesBalancedAllocation}
        schema: kubescheduler.config.k8s.io/v1/NodeResourcesBalancedAllocationArgs
        .kind: {one_of: [NodeResourcesBalancedAllocationArgs]}
        .resources.*.name: {unique: true}
        .resources.*.weight: {min: 0, max: 1}
      - when: {.name: NodeResourcesFit}
        schema: kubescheduler.config.k8s.io/v1/NodeResourcesFitArgs
        .kind: {one_of: [NodeResourcesFitArgs]}
        # The scheduler validates this plugin's arguments only while the plugin is on.
        .:
          unless:
            $.plugins.multiPoint.disabled.*.name:
              {one_of: ["*", NodeResourcesFit], excludes: {$.plugins.@values.enabled.*.name: NodeResourcesFit}}
          .ignoredResources.*: {required: true, form: qualified}
          .ignoredResourceGroups.*: {required: true, form: qualified, pattern: '[^/]*', wanted: a domain without `/`}
          .scoringStrategy:
            .type: {required: true, one_of: [LeastAllocated, MostAllocated, RequestedToCapacityRatio]}
            .resources.*.weight: {min: 0, max: 100}
            .requestedToCapacityRatio:
              - {when: {.type: RequestedToCapacityRatio}, required: true}
              - {since: "1.36", requires: {.type: RequestedToCapacityRatio}}
              - .shape: {required: true}
      - when: {.name: [NodeResourcesFit, VolumeBinding]}
        unless:
          $.plugins.multiPoint.disabled.*.name:
            {one_of: ["*", NodeResourcesFit], excludes: {$.plugins.@values.enabled.*.name: NodeResourcesFit}}
        .scoringStrategy.requestedToCapacityRatio.shape .shape:
          .*.score .*.utilization: {min: 0}
          .*.score: {max: 10}
          .*.utilization:
            - {max: 100}
            - {unique: true, min: .@first.utilization, max: .@last.utilization, hint: list the points by rising utilization}
          .@last.utilization: {when: {.@count: {min: 2}}, required: true}
      - when: {.name: PodTopologySpread}
        schema: kubescheduler.config.k8s.io/v1/PodTopologySpreadArgs
        .kind: {one_of: [PodTopologySpreadArgs]}
        .defaultingType: {one_of: [System, List]}
        .defaultConstraints:
          - {requires: {.defaultingType: List}, hint: "write `defaultingType: List`"}
          - .*.maxSkew: {required: true, min: 1}
            .*.whenUnsatisfiable: {required: true, one_of: [DoNotSchedule, ScheduleAnyway]}
            .*.labelSelector: {set: false, hint: "remove it, since the scheduler derives a selector for each pod"}
            .*.topologyKey:
              - {required: true, form: qualified}
              - {unless: {.*.whenUnsatisfiable: {none_of: [.@first.whenUnsatisfiable]}}, unique: true}
      - when: {.name: VolumeBinding}
        schema: kubescheduler.config.k8s.io/v1/VolumeBindingArgs
        .kind: {one_of: [VolumeBindingArgs]}
        .bindTimeoutSeconds: {min: 0}
        .shape:
          - {until: "1.32", requires: [gate.VolumeCapacityPriority]}
          - {since: "1.33", requires: [gate.StorageCapacityScoring]}
