# A Redis for the fleet, if you have none. It keeps nothing on disk: the nodes keep serving while it restarts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: herdless-redis
spec:
  replicas: 1
  # Two instances at once would split the fleet.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: herdless-redis}
  template:
    metadata:
      labels: {app.kubernetes.io/name: herdless-redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:7-alpine
          args: [--save, "", --maxmemory, 768mb, --maxmemory-policy, volatile-lru]
          ports:
            - {name: redis, containerPort: 6379}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 1Gi}
          readinessProbe:
            exec: {command: [redis-cli, ping]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: herdless-redis
spec:
  selector: {app.kubernetes.io/name: herdless-redis}
  ports:
    - {name: redis, port: 6379}
---
# This Redis has no password, and whoever can write to it decides what clients are served.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: herdless-redis
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: herdless-redis}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: herdless}
      ports:
        - {port: 6379}
