"""The manifests fit Kubernetes' schemas and each other."""

import shutil
import subprocess

import pytest
import yaml
from kubernetes_validate import ValidationError, validate

from tests.infra.manifests import INFRA, MANIFESTS, NAMED, containers, require, values

KUBERNETES = "1.33"
CLUSTER = NAMED["RayCluster/aste"]


def check_schema(manifest):
    """No package has KubeRay's schemas, so of its kinds only metadata and pods are checked."""
    if manifest["apiVersion"] != "ray.io/v1":
        validate(manifest, KUBERNETES, strict=True)
        return
    for template in list(values(manifest, "template")) or [{}]:
        pod = {"apiVersion": "v1", "kind": "PodTemplate", "metadata": manifest["metadata"]}
        validate({**pod, "template": template}, KUBERNETES, strict=True)


@pytest.mark.parametrize("name", NAMED)
def test_a_manifest_fits_kubernetes_schemas(name):
    check_schema(NAMED[name])


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("CronJob/nightly", "concurrencyPolicy"),
        ("Deployment/mlflow", "secretKeyRef"),
        ("RayCluster/aste", "tolerations"),
    ],
)
def test_a_misspelt_field_is_refused(name, field):
    misspelt = yaml.safe_load(yaml.safe_dump(NAMED[name]).replace(field, field[:-1]))

    with pytest.raises(ValidationError, match=f"'{field[:-1]}' was unexpected"):
        check_schema(misspelt)


def test_kustomize_renders_all_but_the_ray_jobs_with_the_chosen_images():
    kubectl = require(shutil.which("kubectl"), "kubectl")

    texts = [
        subprocess.check_output([kubectl, "kustomize", at]) for at in (INFRA, INFRA / "serving")
    ]

    rendered = [manifest for text in texts for manifest in yaml.safe_load_all(text)]
    names = [f"{manifest['kind']}/{manifest['metadata']['name']}" for manifest in rendered]
    assert sorted(names) == sorted(name for name in NAMED if not name.startswith("RayJob/"))
    assert all(":" in container["image"] for container in containers(rendered))


def test_references_name_what_is_defined():
    assert len(NAMED) == len(MANIFESTS)
    for reference in values(MANIFESTS, "configMapRef"):
        assert f"ConfigMap/{reference['name']}" in NAMED
    for claim in values(MANIFESTS, "claimName"):
        assert f"PersistentVolumeClaim/{claim}" in NAMED
    for job in ("RayJob/train", "RayJob/tune"):
        assert NAMED[job]["spec"]["clusterSelector"] == {
            "ray.io/cluster": CLUSTER["metadata"]["name"]
        }


def test_no_secret_is_committed_and_nothing_is_exposed():
    assert not {"Secret", "Ingress"} & {manifest["kind"] for manifest in MANIFESTS}
    assert {*values(MANIFESTS, "type"), *values(MANIFESTS, "serviceType")} == {"ClusterIP"}
    for field in ("enableIngress", "externalIPs", "hostNetwork", "hostPort"):
        assert not any(values(MANIFESTS, field))
    for cluster in (CLUSTER["spec"], NAMED["RayService/api"]["spec"]["rayClusterConfig"]):
        assert cluster["authOptions"] == {"mode": "token"}
