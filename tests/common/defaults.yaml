# Each line that ends in `# default` spells out a default. Without those lines, the objects are the same.
apiVersion: apps/v1
kind: Deployment
metadata: {name: a, namespace: default}
spec:
  minReadySeconds: 0 # default
  paused: false # default
  progressDeadlineSeconds: 600 # default
  revisionHistoryLimit: 10 # default
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}} # default
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      dnsPolicy: ClusterFirst # default
      hostIPC: false # default
      hostNetwork: false # default
      hostPID: false # default
      restartPolicy: Always # default
      schedulerName: default-scheduler # default
      securityContext: {} # default
      terminationGracePeriodSeconds: 30 # default
      containers:
        - name: latest
          image: example.com/a
          imagePullPolicy: Always # default
        - name: pinned
          image: example.com/a:1
          imagePullPolicy: IfNotPresent # default
          resources: {} # default
          stdin: false # default
          stdinOnce: false # default
          tty: false # default
          terminationMessagePath: /dev/termination-log # default
          terminationMessagePolicy: File # default
          env:
            - name: NODE
              valueFrom:
                fieldRef:
                  apiVersion: v1 # default
                  fieldPath: spec.nodeName
          ports:
            - containerPort: 80
              protocol: TCP # default
          livenessProbe:
            failureThreshold: 3 # default
            initialDelaySeconds: 0 # default
            periodSeconds: 10 # default
            successThreshold: 1 # default
            timeoutSeconds: 1 # default
            httpGet:
              port: 80
              path: / # default
              scheme: HTTP # default
          volumeMounts:
            - name: host
              mountPath: /host
              readOnly: false # default
      volumes:
        - name: host
          hostPath:
            path: /var/lib/a
            type: "" # default
        - name: config
          configMap:
            name: a
            defaultMode: 0644 # default
        - name: login
          secret:
            secretName: a
            defaultMode: 420 # default
        - name: own
          downwardAPI:
            items: [{path: name, fieldRef: {fieldPath: metadata.name}}]
            defaultMode: 420 # default
        - name: projected
          projected:
            defaultMode: 420 # default
            sources:
              - serviceAccountToken:
                  path: file
                  expirationSeconds: 3600 # default
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: a, namespace: default}
spec:
  minReadySeconds: 0 # default
  revisionHistoryLimit: 10 # default
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}} # default
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: "example.com/a:1"}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: a, namespace: default}
spec:
  minReadySeconds: 0 # default
  podManagementPolicy: OrderedReady # default
  revisionHistoryLimit: 10 # default
  serviceName: a
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: "example.com/a:1"}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: a, namespace: default}
spec:
  concurrencyPolicy: Allow # default
  failedJobsHistoryLimit: 1 # default
  successfulJobsHistoryLimit: 3 # default
  suspend: false # default
  schedule: "@daily"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "example.com/a:1"}]}}}}
---
apiVersion: v1
kind: Service
metadata: {name: a, namespace: default}
spec:
  clusterIP: None
  selector: {app: a}
  internalTrafficPolicy: Cluster # default
  publishNotReadyAddresses: false # default
  sessionAffinity: None # default
  type: ClusterIP # default
  ports:
    - port: 80
      protocol: TCP # default
      targetPort: 80 # default
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: a, namespace: default}
spec:
  podSelector: {}
  ingress:
    - ports:
        - port: 80
          protocol: TCP # default
---
apiVersion: v1
kind: Secret
metadata: {name: a, namespace: default}
type: Opaque # default
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: a, namespace: default}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  volumeMode: Filesystem # default
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: a}
provisioner: example.com/a
reclaimPolicy: Delete # default
volumeBindingMode: Immediate # default
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: a}
value: 1
globalDefault: false # default
preemptionPolicy: PreemptLowerPriority # default
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: a, namespace: default}
roleRef:
  apiGroup: rbac.authorization.k8s.io # default
  kind: Role
  name: a
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec:
  conversion: {strategy: None} # default
  preserveUnknownFields: false # default
  group: example.com
  names: {kind: Thing, plural: things}
  scope: Cluster
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: a}
webhooks:
  - name: a.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail # default
    matchPolicy: Equivalent # default
    namespaceSelector: {} # default
    objectSelector: {} # default
    reinvocationPolicy: Never # default
    timeoutSeconds: 10 # default
    clientConfig:
      service:
        name: a
        namespace: default
        port: 443 # default
    rules:
      - apiGroups: [example.com]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [things]
        scope: "*" # default
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: a}
webhooks:
  - name: a.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: a, namespace: default}}
    failurePolicy: Fail # default
    matchPolicy: Equivalent # default
    namespaceSelector: {} # default
    objectSelector: {} # default
    timeoutSeconds: 10 # default
