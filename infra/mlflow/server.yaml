apiVersion: apps/v1
kind: Deployment
metadata:
  name: mlflow
spec:
  selector:
    matchLabels: {app: mlflow}
  template:
    metadata:
      labels: {app: mlflow}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # They define MLFLOW_PORT as a URL.
      securityContext: {runAsNonRoot: true}
      containers:
        - name: mlflow
          image: aste-mlflow
          command:
            - mlflow
            - server
            # The PG variables complete the address, which keeps the password out of it.
            - --backend-store-uri=postgresql+psycopg://
            - --artifacts-destination=s3://$(BUCKET)/mlflow
            # The Service, and `kubectl port-forward`. Any other Host header gets a 403.
            - --allowed-hosts=mlflow:5000,localhost:*,127.0.0.1:*
            - --workers=1
          envFrom:
            - configMapRef: {name: object-store}
            - secretRef: {name: object-store}
          env:
            - {name: MLFLOW_HOST, value: 0.0.0.0}
            - {name: MLFLOW_PORT, value: "5000"}
            - {name: PGHOST, value: postgres}
            - {name: PGUSER, value: mlflow}
            - {name: PGDATABASE, value: mlflow}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: postgres, key: password}
            - {name: MLFLOW_DISABLE_TELEMETRY, value: "true"}
            # MLflow's features for language models, which call out or start more processes.
            - {name: MLFLOW_ENABLE_AI_GATEWAY, value: "false"}
            - {name: MLFLOW_MODEL_CATALOG_URI, value: ""}
            - {name: MLFLOW_SERVER_ENABLE_JOB_EXECUTION, value: "false"}
          readinessProbe:
            httpGet: {path: /health, port: 5000}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: mlflow
spec:
  selector: {app: mlflow}
  ports:
    - port: 5000
---
# The environment of the server's clients.
apiVersion: v1
kind: ConfigMap
metadata:
  name: mlflow-client
data:
  MLFLOW_TRACKING_URI: http://mlflow:5000
  # Otherwise the server sends clients to the bucket, with presigned URLs.
  MLFLOW_ENABLE_PROXY_MULTIPART_DOWNLOAD: "false"
  MLFLOW_ENABLE_PROXY_MULTIPART_UPLOAD: "false"
