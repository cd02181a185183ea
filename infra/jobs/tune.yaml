apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: tune
spec:
  clusterSelector: {ray.io/cluster: aste}
  entrypoint: aste tune tune_spaces/tt.yaml --data /shared/data/labels --out /shared/sweeps/tt
