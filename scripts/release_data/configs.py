"""Prints the schemas of the programs' configuration files. docs/releases.md describes the format."""

import argparse
from pathlib import Path

from go_heap import Heap
from go_schema import GoSchema

ADMISSION = "k8s.io/kubernetes/plugin/pkg/admission/"
# For each program: the API groups of the files that it reads, and where their Go types are.
GROUPS = {
    "kube-apiserver": {
        "apiserver.config.k8s.io": "k8s.io/apiserver/",
        "apiserver.k8s.io": "k8s.io/apiserver/",
        "audit.k8s.io": "k8s.io/apiserver/pkg/apis/audit/",
        "eventratelimit.admission.k8s.io": f"{ADMISSION}eventratelimit/",
        "pod-security.admission.config.k8s.io": "k8s.io/pod-security-admission/",
        "podtolerationrestriction.admission.k8s.io": f"{ADMISSION}podtolerationrestriction/",
        "resourcequota.admission.k8s.io": "k8s.io/apiserver/pkg/admission/plugin/resourcequota/",
    },
    "kube-controller-manager": {"controllermanager.config.k8s.io": "k8s.io/controller-manager/"},
    "kube-proxy": {"kubeproxy.config.k8s.io": "k8s.io/kube-proxy/"},
    "kube-scheduler": {"kubescheduler.config.k8s.io": "k8s.io/kube-scheduler/"},
    "kubelet": {"kubelet.config.k8s.io": "k8s.io/kubelet/"},
}
# The API server registers these kinds only when it reads a file, and their structs have other names.
ADMISSION_KINDS = {
    "apiserver.config.k8s.io/v1/ResourceQuotaConfiguration": ("resourcequota", "Configuration"),
    "apiserver.config.k8s.io/v1/WebhookAdmissionConfiguration": ("webhook", "WebhookAdmission"),
}
CONFIG_SUFFIXES = ("Args", "Config", "Configuration", "Policy", "WebhookAdmission")
# schema.txt has this kind, because rendering needs its types too.
LEFT_OUT = "KubeletConfiguration"


def qualifier(package: str) -> str:
    """Shortens `k8s.io/apiserver/pkg/apis/audit/v1` to `audit.v1`."""
    return ".".join([part for part in package.split("/") if part not in ("api", "config")][-2:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, nargs="+", help="programs of one release")
    kinds: dict[str, str] = {}
    types: dict[str, list[str]] = {}
    for path in parser.parse_args().programs:
        schema, groups = GoSchema(path, qualifier), GROUPS[path.name]
        for group, version, kind in Heap(path).kinds():
            if group in groups and kind.endswith(CONFIG_SUFFIXES) and kind != LEFT_OUT:
                schema.add_kind(f"{group}/{version}/{kind}", groups[group])
        for kind, (plugin, struct) in ADMISSION_KINDS.items():
            schema.add_kind(kind, f"k8s.io/apiserver/pkg/admission/plugin/{plugin}/", struct)
        kinds |= schema.kinds
        types |= schema.types
    print("kubekiln-schema 1")
    for kind, type_name in sorted(kinds.items()):
        print(f"@{kind} {type_name}")
    for type_name, fields in sorted(types.items()):
        print(type_name, *fields or ["-"])


if __name__ == "__main__":
    main()
