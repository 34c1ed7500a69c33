apiVersion: apps/v1
kind: Deployment
metadata:
  name: reprise
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: reprise}
  template:
    metadata:
      labels: {app.kubernetes.io/name: reprise}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35 # it drains for up to 25
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: reprise}
      containers:
        - name: reprise
          image: reprise
          envFrom:
            - secretRef: {name: reprise}
          env:
            # Named here so that no pod starts without it, and falls back to SQLite on the shared volume.
            - name: REPRISE_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: reprise, key: REPRISE_DATABASE_URL}
          ports:
            - {name: http, containerPort: 8080}
            - {name: monitor, containerPort: 9090}
          startupProbe: # migrations come first
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi} # the shell's commands and MCP servers count too
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/reprise, readOnly: true}
            - {name: data, mountPath: /var/lib/reprise}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: reprise}
        - name: data
          persistentVolumeClaim: {claimName: reprise}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: reprise
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: reprise}
