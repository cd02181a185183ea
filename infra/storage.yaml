apiVersion: v1
kind: ConfigMap
metadata:
  name: object-store
data:
  BUCKET: my-bucket
  AWS_DEFAULT_REGION: us-east-1
  # For a store other than Amazon's, add AWS_ENDPOINT_URL.
---
# Labels, checkpoints and models, at /shared on every Ray node.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: shared
spec:
  # Add a storageClassName if the default class cannot do ReadWriteMany.
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 200Gi}
