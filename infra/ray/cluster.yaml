apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: aste
spec:
  rayVersion: "2.61.0"
  # KubeRay makes up a token, keeps it in the Secret `aste`, and gives it to nodes and RayJobs.
  authOptions:
    mode: token
  headGroupSpec:
    serviceType: ClusterIP
    # Jobs' drivers run here, but no task that asks for a CPU or a GPU.
    rayStartParams: {num-cpus: "0", num-gpus: "0"}
    template:
      spec:
        automountServiceAccountToken: false
        securityContext: &security
          runAsNonRoot: true
          fsGroup: 1000
          fsGroupChangePolicy: OnRootMismatch
        containers:
          - name: ray
            image: aste
            # Only drivers use MLflow and the bucket, so workers get none of this.
            envFrom:
              - configMapRef: {name: mlflow-client}
              - configMapRef: {name: object-store}
              - secretRef: {name: object-store}
            resources:
              limits: {cpu: 4, memory: 16Gi}
            volumeMounts: &mounts
              - {name: shared, mountPath: /shared}
        volumes: &volumes
          - name: shared
            persistentVolumeClaim: {claimName: shared}
  workerGroupSpecs:
    - groupName: gpu
      # No autoscaling: a job counts the GPUs once, as it starts.
      replicas: &workers 2
      minReplicas: *workers
      maxReplicas: *workers
      rayStartParams: {}
      template:
        spec:
          automountServiceAccountToken: false
          securityContext: *security
          tolerations:
            - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
          containers:
            - name: ray
              image: aste
              resources:
                limits: {cpu: 6, memory: 24Gi, nvidia.com/gpu: 1}
              volumeMounts: *mounts
          volumes: *volumes
---
# The operator, in a namespace of its own, asks the job server how each RayJob is doing.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: operator-to-job-server
spec:
  podSelector:
    matchLabels: {ray.io/node-type: head}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels: {app.kubernetes.io/component: kuberay-operator}
      ports:
        - port: 8265
