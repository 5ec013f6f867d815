"""The files that `generate_fixtures.py` recorded for one release."""

import json
import lzma
from dataclasses import dataclass
from pathlib import Path

RELEASES_DIRECTORY = Path(__file__).with_name("releases").resolve()
_MAX_UNCOMPRESSED_BYTES = 50_000


@dataclass(frozen=True)
class Release:
    directory: Path

    def __str__(self):
        return self.directory.name

    def read_json(self, name):
        path = self.directory / f"{name}.json"
        return json.loads(path.read_bytes() if path.exists() else self.read_compressed(path.name))

    def write_json(self, name, value):
        content = (json.dumps(value, ensure_ascii=False, indent=1) + "\n").encode()
        if len(content) > _MAX_UNCOMPRESSED_BYTES:
            self.write_compressed(f"{name}.json", content)
        else:
            (self.directory / f"{name}.json").write_bytes(content)

    def read_compressed(self, name):
        return lzma.decompress((self.directory / f"{name}.xz").read_bytes())

    def write_compressed(self, name, content):
        (self.directory / f"{name}.xz").write_bytes(lzma.compress(content))


def list_releases():
    return [Release(directory) for directory in sorted(RELEASES_DIRECTORY.glob("*/"))]
