"""Write and read a bundle's folder. docs/reference/bundle.md has the format."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from eelbot.common.errors import InputError, naming_file
from eelbot.common.output import ledger
from eelbot.common.output.lock import FOLDER_LOCK, OutputLock
from eelbot.common.output.swap import recover, recover_for_reading, swap
from eelbot.common.toml_file import read_text

from .bundle import MICROPYTHON, ROLES, SETTINGS, Bundle

MANIFEST = "manifest.json"
_MOST_BYTES = 1 << 20  # of any one file
_PATH = r"^((head|node)\.img|(head|node|loader)(/\w+)+(\.\w+)+)$"
_LOADER = ("eelboot.mpy", "main.py")
_PARTIAL = ".eel.partial"


class _File(BaseModel):
    sha256: str
    size: int = Field(ge=0, le=_MOST_BYTES)


class _Manifest(BaseModel):
    model_config = ConfigDict(strict=True)

    format: Literal[1]
    version: str = Field(pattern="^[0-9a-f]{8}$")
    micropython: str
    arch: str | None = Field(pattern=r"^\w+$")
    files: dict[Annotated[str, Field(pattern=_PATH)], _File] = Field(max_length=1000)


@dataclass(frozen=True)
class _StoredBundle(Bundle):
    images: Mapping[str, bytes]  # Another zlib might pack the files differently.

    def image(self, role: str) -> bytes:
        return self.images[role]


def check_destination(folder: Path, force: bool) -> None:
    """Refuse unless it is new, empty, or with `force` nothing but an earlier bundle."""
    recover_for_reading(folder)
    with naming_file(folder):
        if not (folder.exists() or folder.is_symlink()):
            return
        if not folder.is_dir():
            raise InputError(f"{folder}: is not a folder")
        if not (names := _names_in(folder)):
            return
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder}: is neither empty nor a bundle; choose another")
        if not force:
            raise InputError(f"{folder}: already holds a bundle; use --force to replace it")
        known = _read_manifest(folder).files
        for path in folder.rglob("*"):
            inner = path.relative_to(folder)
            is_plain_folder = path.is_dir() and not path.is_symlink()
            if is_plain_folder or inner.parts[0] not in names or inner == Path(MANIFEST):
                continue
            if not (entry := known.get(inner.as_posix())):
                raise InputError(f"{path}: is no part of the bundle; move it away first")
            content = _read(path)  # Line ends that git has changed are no edit.
            if entry.sha256 not in map(sha256_hex, (content, content.replace(b"\r\n", b"\n"))):
                raise ledger.edited(path)


def write_bundle(bundle: Bundle, folder: Path, force: bool = False) -> None:
    """An earlier bundle goes only once the new one is wholly on the disk."""
    check_destination(folder, force)
    files = {f"{role}.img": bundle.image(role) for role in ROLES}
    for part, contents in {**bundle.files, "loader": bundle.loader}.items():
        files |= {f"{part}/{path}": content for path, content in contents.items()}
    manifest = _Manifest(
        format=1,
        version=f"{bundle.version:08x}",
        micropython=MICROPYTHON,
        arch=bundle.arch,
        files={
            path: _File(sha256=sha256_hex(content), size=len(content))
            for path, content in files.items()
        },
    )
    files[MANIFEST] = json.dumps(manifest.model_dump(), indent=1).encode() + b"\n"
    partial = folder / _PARTIAL
    with OutputLock(folder / FOLDER_LOCK, folder):
        try:
            recover(folder)
            shutil.rmtree(partial, ignore_errors=True)  # as a kill left it
            for path, content in files.items():
                (partial / path).parent.mkdir(parents=True, exist_ok=True)
                (partial / path).write_bytes(content)
            check_destination(folder, force)  # Another command may have been quicker.
            swap(folder, _names_in(folder), partial, keep=False)
        except OSError as error:
            raise InputError(f"{folder}: cannot write: {error.strerror}") from None
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def read_bundle(folder: Path) -> Bundle:
    """Raises InputError unless every file is as the manifest says."""
    recover_for_reading(folder)
    manifest = _read_manifest(folder)
    if manifest.micropython != MICROPYTHON:
        raise InputError(f"{folder}: is not built for MicroPython {MICROPYTHON}; build it again")
    wanted = [f"{role}{end}" for role in ROLES for end in (".img", f"/{SETTINGS}")]
    for path in (*wanted, *(f"loader/{name}" for name in _LOADER)):
        if path not in manifest.files:
            raise InputError(f"{folder / MANIFEST}: files: {path} is missing")
    files = {}
    for path, entry in manifest.files.items():
        files[path] = content = _read(folder / path)
        if (len(content), sha256_hex(content)) != (entry.size, entry.sha256):
            is_crlf = sha256_hex(content.replace(b"\r\n", b"\n")) == entry.sha256
            how = " in its line ends, which git or an editor has changed" if is_crlf else ""
            raise InputError(f"{folder / path}: differs from the manifest{how}; build it again")
    version, images = int(manifest.version, 16), {role: files[f"{role}.img"] for role in ROLES}
    if any(image[6:10] != version.to_bytes(4, "little") for image in images.values()):
        raise InputError(f"{folder / MANIFEST}: version: the images are of another")
    by_role = {
        role: {p.split("/", 1)[1]: files[p] for p in files if p.startswith(f"{role}/")}
        for role in ROLES
    }
    loader = {name: files[f"loader/{name}"] for name in _LOADER}
    return _StoredBundle(version, manifest.arch, by_role, loader, images)


def _names_in(folder: Path) -> list[str]:
    """Without the lock and the temporary files of a write."""
    return [path.name for path in folder.iterdir() if not path.name.startswith(".eel.")]


def sha256_hex(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_manifest(folder: Path) -> _Manifest:
    try:
        return _Manifest.model_validate_json(read_text(_checked(folder / MANIFEST)))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])).removesuffix(".[key]")
        place = f"{place[:80]!r}: " if place else ""
        raise InputError(f"{folder / MANIFEST}: {place}{first['msg']}") from None


def _read(path: Path) -> bytes:
    with naming_file(path):
        return _checked(path).read_bytes()


def _checked(path: Path) -> Path:
    if os.path.exists(path) and (not path.is_file() or path.stat().st_size > _MOST_BYTES):
        raise InputError(f"{path}: is not a file of at most {_MOST_BYTES >> 20} MB")
    return path
