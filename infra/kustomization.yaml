# Everything that stays up. The RayJobs in jobs/ are applied one at a time.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: aste
images:
  # The head needs the CUDA build too: the driver's PyTorch decides whether a job uses GPUs.
  - {name: aste, newName: registry.example.com/aste, newTag: 0.1.0-cuda}
  - {name: aste-mlflow, newName: registry.example.com/aste-mlflow, newTag: "3.19"}
resources:
  - namespace.yaml
  - storage.yaml
  - mlflow/postgres.yaml
  - mlflow/server.yaml
  - ray/cluster.yaml
  - ray/nightly.yaml
