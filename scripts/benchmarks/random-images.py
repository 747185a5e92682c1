#!/usr/bin/env python3
"""random-images.py DIR BYTES: writes an OCI layout with an image for each name on standard input.

The gzipped layers add up to about BYTES of random, incompressible data.
"""

import hashlib
import json
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

LAYERS_EACH = 3
CHUNK = 1 << 20


def layer(size: int) -> Iterator[bytes]:
    gzip = zlib.compressobj(level=0, wbits=31)
    for start in range(0, size, CHUNK):
        yield gzip.compress(os.urandom(min(CHUNK, size - start)))
    yield gzip.flush()


def blob(root: Path, kind: str, chunks: Iterable[bytes]) -> dict[str, object]:
    digest, path = hashlib.sha256(), root / "blob"
    with path.open("wb") as file:
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
    size = path.rename(root / "blobs/sha256" / digest.hexdigest()).stat().st_size
    media_type = f"application/vnd.oci.image.{kind}"
    return {"mediaType": media_type, "digest": f"sha256:{digest.hexdigest()}", "size": size}


def image(root: Path, name: str, size: int) -> dict[str, object]:
    layers = [
        blob(root, "layer.v1.tar+gzip", layer(size // LAYERS_EACH)) for _ in range(LAYERS_EACH)
    ]
    config = blob(root, "config.v1+json", [b'{"os": "linux", "architecture": "amd64"}'])
    manifest = json.dumps({"schemaVersion": 2, "config": config, "layers": layers}).encode()
    annotations = {"org.opencontainers.image.ref.name": name}
    return blob(root, "manifest.v1+json", [manifest]) | {"annotations": annotations}


def main(root: Path, size: int) -> None:
    names = sys.stdin.read().split()
    (root / "blobs/sha256").mkdir(parents=True)
    manifests = [image(root, name, size // len(names)) for name in names]
    (root / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    (root / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": manifests}))


main(Path(sys.argv[1]), int(sys.argv[2]))
