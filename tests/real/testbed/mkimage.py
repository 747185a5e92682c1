#!/usr/bin/env python3
"""mkimage.py OUT.tar NAME ENTRYPOINT_JSON DEST=SOURCE...

Writes a one-layer OCI archive. A SOURCE of @TARGET makes a symlink.
"""

import gzip
import hashlib
import io
import json
import sys
import tarfile
from pathlib import Path


def add_file(tar: tarfile.TarFile, name: str, data: bytes, mode: int = 0o644) -> None:
    info = tarfile.TarInfo(name)
    info.size, info.mode = len(data), mode
    tar.addfile(info, io.BytesIO(data))


def layer_of(pairs: list[str]) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        for dest, source in (pair.split("=", 1) for pair in pairs):
            if source.startswith("@"):
                link = tarfile.TarInfo(dest)
                link.type, link.linkname = tarfile.SYMTYPE, source[1:]
                tar.addfile(link)
            else:
                add_file(tar, dest, Path(source).read_bytes(), 0o755)
    return out.getvalue()


def main(out: str, name: str, entrypoint: str, *pairs: str) -> None:
    blobs: dict[str, bytes] = {}

    def blob(kind: str, content: bytes | dict) -> dict:
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest = hashlib.sha256(data).hexdigest()
        blobs[digest] = data
        return {
            "mediaType": f"application/vnd.oci.image.{kind}",
            "digest": f"sha256:{digest}",
            "size": len(data),
        }

    files = layer_of(list(pairs))
    # Gzipped as real layers are, at the level that takes no time.
    layer = blob("layer.v1.tar+gzip", gzip.compress(files, compresslevel=0, mtime=0))
    config = blob(
        "config.v1+json",
        {
            "architecture": "amd64",
            "os": "linux",
            "config": {
                "Env": ["PATH=/usr/local/bin:/usr/sbin:/bin"],
                "Entrypoint": json.loads(entrypoint),
            },
            "rootfs": {
                "type": "layers",
                "diff_ids": [f"sha256:{hashlib.sha256(files).hexdigest()}"],
            },
        },
    )
    manifest = blob(
        "manifest.v1+json",
        {
            "schemaVersion": 2,
            "mediaType": "application/vnd.oci.image.manifest.v1+json",
            "config": config,
            "layers": [layer],
        },
    )
    manifest["annotations"] = {
        "io.containerd.image.name": name,
        "org.opencontainers.image.ref.name": name,
    }
    with tarfile.open(out, "w") as tar:
        add_file(tar, "oci-layout", b'{"imageLayoutVersion": "1.0.0"}')
        add_file(
            tar, "index.json", json.dumps({"schemaVersion": 2, "manifests": [manifest]}).encode()
        )
        for digest, data in blobs.items():
            add_file(tar, f"blobs/sha256/{digest}", data)


main(*sys.argv[1:])
