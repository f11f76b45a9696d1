# A node reloads this a few seconds after the kubelet updates the volume.
apiVersion: v1
kind: ConfigMap
metadata:
  name: herdless
data:
  herdless.yaml: |
    origin: http://api:3000
    admin:
      # The kubelet's probes and Prometheus come from outside the pod.
      listen: 0.0.0.0:9180
    redis:
      url: redis://herdless-redis:6379
    defaults:
      ttl: 30s
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: herdless
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: herdless}
  template:
    metadata:
      labels: {app.kubernetes.io/name: herdless}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9180"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The preStop pause, drain_timeout, and a little to spare.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: herdless}
      containers:
        - name: herdless
          # Build it from the Dockerfile, and push it where your cluster can pull it.
          image: herdless:0.1.0
          ports:
            - {name: http, containerPort: 8080}
            - {name: admin, containerPort: 9180}
          env:
            # Without this Secret the probes and /metrics work, and the rest of the admin API is disabled.
            - name: HERDLESS_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: herdless, key: admin-token, optional: true}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "2", memory: 1Gi}
          startupProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # Kubernetes stops a pod and removes it from the Service in parallel. The pause lets the removal finish first.
            preStop:
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # Mount the whole directory: a file mounted with subPath is never updated.
            - {name: config, mountPath: /etc/herdless, readOnly: true}
            # Native libraries are unpacked here.
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: herdless}
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: herdless
spec:
  selector: {app.kubernetes.io/name: herdless}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: herdless
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: herdless}
