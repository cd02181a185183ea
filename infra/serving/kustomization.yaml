# The API, on a Ray cluster of its own. Apply it after infra/, once the champion alias exists.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: aste
images:
  - {name: aste, newName: registry.example.com/aste, newTag: 0.1.0-cuda}
resources:
  - service.yaml
