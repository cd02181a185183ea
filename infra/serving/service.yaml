apiVersion: ray.io/v1
kind: RayService
metadata:
  name: api
spec:
  serveConfigV2: |
    http_options: {host: 0.0.0.0, port: 8000, request_timeout_s: 120}
    applications:
      - name: aste
        import_path: aste.jobs.serving.application:build
        args:
          model: models:/aste@champion
          engine: cuda
          revision: 1  # Change it after moving the alias.
        deployments:
          - name: Gateway
            # On the head, where it keeps no GPU node from being given back.
            ray_actor_options: {num_cpus: 0, resources: {"node:__internal_head__": 0.001}}
          - name: Model
            ray_actor_options: {num_cpus: 1, num_gpus: 1}
            max_ongoing_requests: 128
            max_surge_percent: 25
            autoscaling_config:
              min_replicas: 1
              max_replicas: 4
              target_ongoing_requests: 32
              upscale_delay_s: 10
              downscale_delay_s: 600
  rayClusterConfig:
    rayVersion: "2.61.0"
    authOptions:
      mode: token
    enableInTreeAutoscaling: true
    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams: {num-cpus: "0", num-gpus: "0"}
      template:
        spec:
          # The head keeps its service account's token, with which Ray's autoscaler adds workers.
          securityContext: &security {runAsNonRoot: true}
          containers:
            - name: ray
              image: aste
              # Any node may look the alias up or fetch the model.
              envFrom: &mlflow
                - configMapRef: {name: mlflow-client}
              env: &environment
                - name: ASTE_API_KEY
                  valueFrom:
                    secretKeyRef: {name: api-key, key: key}
                # Makes Serve's proxy refuse an oversized body before it reads it.
                - name: RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH
                  value: aste.jobs.serving.limits.proxy_middleware
              resources:
                limits: {cpu: 4, memory: 8Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 5  # One more than the model's replicas, for redeployments.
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
                envFrom: *mlflow
                env: *environment
                resources:
                  limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}
---
# The operator asks the head's proxy whether it is healthy.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: operator-to-proxy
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
        - port: 8000
