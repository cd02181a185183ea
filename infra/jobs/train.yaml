apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: train
spec:
  clusterSelector: {ray.io/cluster: aste}
  entrypoint: aste train --data /shared/data/labels --preset tt --out /shared/models/tt
