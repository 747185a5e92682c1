# Valid objects of the kinds that addons have, for check_objects.rs to mutate.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kilns.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {kind: Kiln, plural: kilns}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [heat, fuel]
              properties:
                heat: {type: integer, minimum: 1, maximum: 1400}
                fuel: {type: string, enum: [gas, wood], default: gas}
                port: {x-kubernetes-int-or-string: true}
                lit: {type: boolean}
                shelves: {type: array, items: {type: object, required: [name], properties: {name: {type: string, maxLength: 9}}}}
                marks: {type: object, additionalProperties: {type: string}}
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: example.test/v1
kind: Kiln
metadata: {name: first, namespace: default, labels: {site: a}}
spec: {heat: 900, fuel: wood, port: 80, lit: true, shelves: [{name: top}], marks: {a: b}, free: {any: 1}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pots.example.test}
spec:
  group: example.test
  scope: Cluster
  names: {kind: Pot, plural: pots, singular: pot}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: glaze
  namespace: default
  labels: {app: glaze, example.test/tier: back}
  annotations: {example.test/note: any text}
spec:
  restartPolicy: OnFailure
  hostname: glaze
  dnsPolicy: None
  dnsConfig: {nameservers: [192.0.2.53], options: [{name: ndots, value: "2"}]}
  hostAliases: [{ip: 192.0.2.7, hostnames: [store.example]}]
  nodeSelector: {kubernetes.io/os: linux}
  terminationGracePeriodSeconds: 10
  securityContext: {runAsUser: 1000, fsGroup: 1000, seccompProfile: {type: RuntimeDefault}}
  tolerations:
    - {key: hot, operator: Equal, value: very, effect: NoExecute, tolerationSeconds: 30}
    - {operator: Exists, effect: NoSchedule}
  initContainers:
    - {name: mix, image: "example.test/mix:1", volumeMounts: [{name: scratch, mountPath: /scratch}]}
  containers:
    - name: glaze
      image: example.test/glaze:1
      imagePullPolicy: IfNotPresent
      args: [dip]
      ports: [{name: web, containerPort: 8080, hostPort: 8080, protocol: TCP}, {name: stats, containerPort: 9090}]
      env:
        - {name: COLOUR, value: blue}
        - {name: ADDRESS, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory}}}
        - {name: RECIPE, valueFrom: {secretKeyRef: {name: recipes, key: blue, optional: true}}}
      envFrom: [{configMapRef: {name: colours}}]
      resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 1, memory: 128Mi}}
      livenessProbe: {httpGet: {path: /live, port: web, scheme: HTTP, httpHeaders: [{name: Accept, value: text}]}, periodSeconds: 5}
      readinessProbe: {tcpSocket: {port: 8080}, successThreshold: 2}
      startupProbe: {grpc: {port: 9090}}
      lifecycle: {preStop: {exec: {command: [rinse]}}}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts:
        - {name: scratch, mountPath: /scratch, subPath: glaze}
        - {name: colours, mountPath: /colours, readOnly: true}
        - {name: host, mountPath: /host, mountPropagation: HostToContainer}
  volumes:
    - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
    - {name: colours, configMap: {name: colours, defaultMode: 420, items: [{key: blue, path: blue.txt}]}}
    - {name: recipes, secret: {secretName: recipes}}
    - {name: host, hostPath: {path: /var/lib/glaze, type: DirectoryOrCreate}}
    - {name: claim, persistentVolumeClaim: {claimName: clay}}
    - name: mixed
      projected:
        sources:
          - serviceAccountToken: {path: token, expirationSeconds: 3600}
          - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: wheel, namespace: default}
spec:
  replicas: 2
  revisionHistoryLimit: 3
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}}
  selector:
    matchLabels: {app: wheel}
    matchExpressions: [{key: speed, operator: In, values: [fast, slow]}]
  template:
    metadata: {labels: {app: wheel, speed: fast}}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: Exists}]}]
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 50, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: wheel}}}}
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
      containers: [{name: wheel, image: "example.test/wheel:1"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: shelf, namespace: default}
spec:
  serviceName: shelf
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: shelf}}
  template:
    metadata: {labels: {app: shelf}}
    spec:
      containers: [{name: shelf, image: "example.test/shelf:1", volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: sweep, namespace: default}
spec:
  schedule: 0 3 * * *
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec: {restartPolicy: Never, containers: [{name: sweep, image: "example.test/sweep:1"}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: fire, namespace: default}
spec:
  completions: 2
  activeDeadlineSeconds: 60
  template:
    spec: {restartPolicy: OnFailure, containers: [{name: fire, image: "example.test/fire:1"}]}
---
apiVersion: v1
kind: Service
metadata: {name: shop, namespace: default}
spec:
  type: NodePort
  externalTrafficPolicy: Local
  selector: {app: wheel}
  ports: [{name: web, port: 80, targetPort: web, nodePort: 30080}, {name: dns, port: 53, targetPort: 5353, protocol: UDP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: colours, namespace: default}
data: {blue: cobalt, green.txt: copper}
binaryData: {swatch: AAEC}
---
apiVersion: v1
kind: Secret
metadata: {name: recipes, namespace: default}
type: Opaque
data: {blue: Y29iYWx0}
stringData: {green: copper}
---
apiVersion: v1
kind: Namespace
metadata: {name: pottery, labels: {site: a}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: clay, namespace: default}
spec: {accessModes: [ReadWriteOnce], storageClassName: local, volumeMode: Filesystem, resources: {requests: {storage: 5Gi}}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local}
provisioner: example.test/local
reclaimPolicy: Delete
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, namespace: default}
spec:
  ingressClassName: edge
  rules:
    - host: shop.example
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: shop, namespace: default}
spec:
  podSelector: {matchLabels: {app: wheel}}
  policyTypes: [Ingress]
  ingress: [{from: [{ipBlock: {cidr: 192.0.2.0/24}}], ports: [{port: 80, protocol: TCP}]}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: wheel, namespace: default}
spec: {minAvailable: 1, selector: {matchLabels: {app: wheel}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: wheel, namespace: default}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: wheel}
  minReplicas: 1
  maxReplicas: 4
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: potter, namespace: default}
rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [colours], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: potter, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: potter}
subjects: [{kind: Group, apiGroup: rbac.authorization.k8s.io, name: potters}, {kind: ServiceAccount, name: default}]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
preemptionPolicy: Never
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: inspector}
webhooks:
  - name: inspector.example.test
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig: {service: {name: inspector, namespace: default, port: 443}}
    rules: [{operations: [CREATE], apiGroups: [example.test], apiVersions: [v1], resources: [pots]}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.heat.example.test}
spec:
  group: heat.example.test
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: shop, namespace: default}
