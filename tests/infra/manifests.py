"""Reading infra/ as Kubernetes would."""

import os
import re
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
INFRA = ROOT / "infra"
FILES = sorted(path for path in INFRA.rglob("*.yaml") if path.name != "kustomization.yaml")
MANIFESTS = [manifest for path in FILES for manifest in yaml.safe_load_all(path.read_text())]
NAMED = {f"{manifest['kind']}/{manifest['metadata']['name']}": manifest for manifest in MANIFESTS}


def require(program, name):
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}")
    return program


def values(node, key):
    """Everything stored under `key`, at any depth."""
    if isinstance(node, dict) and key in node:
        yield node[key]
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from values(child, key)


def containers(manifest):
    return [container for group in values(manifest, "containers") for container in group]


def environment(container, secrets):
    """The container's variables, given the content of each Secret by name."""
    variables = {}
    for source in container.get("envFrom", []):
        if "secretRef" in source:
            variables |= secrets[source["secretRef"]["name"]]
        else:
            variables |= NAMED[f"ConfigMap/{source['configMapRef']['name']}"]["data"]
    for variable in container.get("env", []):
        if "value" in variable:
            variables[variable["name"]] = variable["value"]
        else:
            reference = variable["valueFrom"]["secretKeyRef"]
            variables[variable["name"]] = secrets[reference["name"]][reference["key"]]
    return variables


def expand(words, variables):
    """Fill in each `$(NAME)`."""
    return [re.sub(r"\$\((\w+)\)", lambda match: variables[match[1]], word) for word in words]
