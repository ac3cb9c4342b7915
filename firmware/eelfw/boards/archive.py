"""The build ships this as the package `eelfw` where MicroPython runs no machine code.

As bytecode, the whole firmware would not fit a slot. So its source comes as one packed file, and
this mounts that where the package's modules are looked for.
"""

import io
import json

import deflate
import vfs

_MOUNT_POINT = "/eelsource"
_FOLDER, _FILE = 0x4000, 0x8000
_ENOENT = 2


class _SourceFiles:
    def __init__(self, texts: "dict[str, str]") -> None:
        self._texts = texts

    def mount(self, is_read_only: bool, may_format: bool) -> None:
        pass

    def stat(self, path: str) -> "tuple[int, ...]":
        if not any((name + "/").startswith(path + "/") for name in self._texts):
            raise OSError(_ENOENT)
        return (_FILE if path in self._texts else _FOLDER, 0, 0, 0, 0, 0, 0, 0, 0, 0)

    def open(self, path: str, mode: str) -> io.BytesIO:
        return io.BytesIO(self._texts[path].encode())


with open(globals()["__path__"] + "/source.json.z", "rb") as _file:
    vfs.mount(_SourceFiles(json.load(deflate.DeflateIO(_file, deflate.ZLIB))), _MOUNT_POINT)
globals()["__path__"] = _MOUNT_POINT
