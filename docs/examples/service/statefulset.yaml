# Three fenced members, of which one runs /worker. It needs Kubernetes 1.31 or later, and:
# - an image with /elect and /worker;
# - the certificates of docs/reference/operating.md, in a secret:
#     kubectl create secret generic elect-tls \
#       --from-file=ca.pem,1.pem,1.key,2.pem,2.key,3.pem,3.key
apiVersion: v1
kind: Service
metadata:
  name: elect
spec:
  clusterIP: None
  publishNotReadyAddresses: true # a node is ready only once it has reached its peers
  selector: {app: elect}
  ports:
    - {name: peers, port: 7000}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: elect
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: elect}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: elect
spec:
  serviceName: elect
  replicas: 3
  ordinals: {start: 1}
  podManagementPolicy: Parallel # the first pod cannot be ready alone
  selector:
    matchLabels: {app: elect}
  template:
    metadata:
      labels: {app: elect}
    spec:
      terminationGracePeriodSeconds: 30 # above --grace
      enableServiceLinks: false # they would add variables named ELECT_...
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: elect}
      containers:
        - name: elect
          image: registry.example.com/worker:1
          command: [/elect, node]
          args:
            - --peers=1=elect-1.elect:7000,2=elect-2.elect:7000,3=elect-3.elect:7000
            - --listen=:7000
            - --http=:8000
            - --fenced
            - --timeout=1s
            - --data=/data
            - --control=/data/control
            - --tls-cert=/tls/$(ELECT_ID).pem
            - --tls-key=/tls/$(ELECT_ID).key
            - --tls-ca=/tls/ca.pem
            - --grace=10s
            - --
            - /worker
          env:
            - name: ELECT_ID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
          ports:
            - {name: peers, containerPort: 7000}
            - {name: http, containerPort: 8000}
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: elect-tls}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
