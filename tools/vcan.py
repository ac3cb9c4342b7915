"""Run a command with vcan0 and vcan1: the host's if both are up, else a throw-away guest's.

A guest is User-Mode Linux, or QEMU where that cannot start. Its kernel comes from Debian's
packages on first use. It sees the host's files, but what it writes outside a --share is lost.
It has no network and no stdin. The exit status is the command's, or 125 if it could not be run
to its end.
"""

import argparse
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

TOOLS = Path(__file__).resolve().parent
KERNELS = TOOLS.parent / ".tools" / "vcan"
ENGINES = {"auto": ("uml", "qemu"), "guest": ("uml", "qemu"), "uml": ("uml",), "qemu": ("qemu",)}
PASSED_ON = ("PATH", "HOME", "LANG", "XDG_CACHE_HOME", "EEL_", "NUMBA_", "PYTHONPATH", "PYTEST_")
# numba keeps code for each CPU. Told to ignore the real one, host and QEMU share the same code.
ANY_CPU = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
BOOT_LIMIT_S = 60
MEMORY_MB = 1500
QEMU = "qemu-system-x86_64"
NOT_RUN = 125


class GuestError(Exception):
    pass


class BootError(GuestError):
    """The command has not begun, so another engine may try."""


def host_has_vcan() -> bool:
    try:
        listing = subprocess.check_output(["ip", "-json", "link", "show", "up", "type", "vcan"])
    except (OSError, subprocess.CalledProcessError):
        return False
    return {"vcan0", "vcan1"} <= {link.get("ifname") for link in json.loads(listing)}


def fetch_kernel(engine: str) -> None:
    if engine == "qemu" and not shutil.which(QEMU):
        raise BootError(f"{QEMU} is missing: apt-get install qemu-system-x86")
    folder = KERNELS / engine
    if not folder.is_dir() and subprocess.call([TOOLS / "vcan_kernel.sh", engine, folder]):
        raise BootError("cannot fetch a kernel: apt-get update && apt-get install kmod")


def write_job(engine: str, command: list[str], exchange: Path) -> None:
    """Write the guest's script, and compile the simulator for it: it would be slow, and forget."""
    own = ANY_CPU if engine == "qemu" else {}
    if subprocess.call([sys.executable, TOOLS / "warm.py"], env=os.environ | own):
        raise GuestError("cannot compile the simulator")
    passed = {name: value for name, value in os.environ.items() if name.startswith(PASSED_ON)}
    settings = [f"{name}={value}" for name, value in (passed | own).items()]
    line = shlex.join(["/usr/bin/env", "-i", *settings, *command])
    (exchange / "job").write_text(f"cd {shlex.quote(os.getcwd())} && exec {line}\n")


def write_initrd(engine: str, shares: list[Path], exchange: Path) -> Path:
    root = exchange / "root"
    shutil.copytree(KERNELS / engine, root, ignore=shutil.ignore_patterns("kernel"))
    shutil.copy(TOOLS / "vcan_init.sh", root / "init")
    (root / "plan").write_text(
        f"engine={engine}\n"
        f"exchange={shlex.quote(str(exchange))}\n"
        f"set -- {shlex.join(map(str, shares))}\n"
    )
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    pack = [f"{root}/busybox", "cpio", "-o", "-H", "newc", "-F", f"{exchange}/initrd"]
    subprocess.run(pack, cwd=root, input=names + "\n", text=True, capture_output=True, check=True)
    return exchange / "initrd"


def boot_command(engine: str, shares: list[Path], initrd: Path) -> list[str]:
    kernel = str(KERNELS / engine / "kernel")
    if engine == "uml":
        files = [f"initrd={initrd}", f"uml_dir={initrd.parent}"]
        return [kernel, f"mem={MEMORY_MB}M", "quiet", "con=null", "con0=null,fd:1", *files]
    # Emulated, so it needs no /dev/kvm. NumPy does not run on QEMU's default CPU.
    machine = f"-accel tcg -cpu Nehalem -smp 2 -m {MEMORY_MB} -nodefaults -display none -no-reboot"
    command = [QEMU, *machine.split(), "-serial", "stdio"]
    command += ["-kernel", kernel, "-initrd", str(initrd)]
    command += ["-append", "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check"]
    folders = ["path=/,mount_tag=host,readonly=on"]
    folders += [f"path={folder},mount_tag=share{n}" for n, folder in enumerate(shares)]
    for folder in folders:
        command += ["-virtfs", f"local,{folder},security_model=none,multidevs=remap"]
    return command


def memory_folder(exchange: Path) -> Path:
    """UML's memory is a file. It is slow on a disk, but a container's /dev/shm may not do."""
    with suppress(OSError):
        shm = os.statvfs("/dev/shm")
        if shm.f_bavail * shm.f_frsize > MEMORY_MB << 20 and not shm.f_flag & os.ST_NOEXEC:
            return Path("/dev/shm")
    return exchange


@contextmanager
def booted(command: list[str], exchange: Path) -> Iterator[subprocess.Popen[bytes]]:
    with (exchange / "console").open("wb") as console:
        guest = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=console,
            env=os.environ | {"TMPDIR": str(memory_folder(exchange))},
            start_new_session=True,  # UML is many processes, and signals their whole group.
        )
    try:
        yield guest
    finally:
        with suppress(ProcessLookupError):
            os.killpg(guest.pid, signal.SIGKILL)
        guest.wait()


def follow(guest: subprocess.Popen[bytes], exchange: Path, limit_s: float) -> int:
    """Pass the command's output on until the guest ends, and return the command's status."""
    began_s, is_over = time.monotonic(), False
    with (exchange / "stdout").open("xb+") as out, (exchange / "stderr").open("xb+") as err:
        while not is_over:
            time.sleep(0.1)
            has_started = (exchange / "started").exists()
            is_late = time.monotonic() - began_s > (limit_s if has_started else BOOT_LIMIT_S)
            is_over = is_late or guest.poll() is not None
            for source, target in ((out, sys.stdout.buffer), (err, sys.stderr.buffer)):
                target.write(source.read())
                target.flush()
    with suppress(FileNotFoundError, ValueError):
        return int((exchange / "status").read_text())
    console = (exchange / "console").read_text(errors="replace").splitlines()
    last_words = "".join(f"\n    {line}" for line in console[-40:])
    if not (exchange / "started").exists():
        raise BootError(f"the guest did not start{last_words}")
    raise GuestError(f"not done in {limit_s:g} s" if is_late else f"the guest died{last_words}")


def run_in_guest(engine: str, command: list[str], shares: list[Path], limit_s: float) -> int:
    with tempfile.TemporaryDirectory(prefix="vcan-") as name:
        exchange = Path(name).resolve()
        shares = [exchange, *shares]
        try:
            fetch_kernel(engine)
            boot = boot_command(engine, shares, write_initrd(engine, shares, exchange))
            write_job(engine, command, exchange)
            with booted(boot, exchange) as guest:
                return follow(guest, exchange, limit_s)
        except (FileNotFoundError, PermissionError) as error:
            raise BootError(f"{error.filename}: {error.strerror}") from None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--engine", choices=ENGINES, default="auto", help="all but auto ignore the host's vcan")
    add("--share", type=Path, action="append", default=[], metavar="DIR", help="keeps writes")
    add("--limit", type=float, default=3600, metavar="SECONDS", help="for a guest; default 3600")
    add("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if not options.command:
        parser.error("name a command to run")
    for folder in options.share:
        if not folder.is_dir() or "," in str(folder.resolve()):
            parser.error(f"--share {folder}: must be a folder, with no comma in its path")

    if options.engine == "auto" and host_has_vcan():
        os.execvp("env", ["env", *options.command])
    shares = [folder.resolve() for folder in options.share]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no guest is left behind
    for engine in ENGINES[options.engine]:
        try:
            return run_in_guest(engine, options.command, shares, options.limit)
        except KeyboardInterrupt:
            return 130
        except GuestError as error:
            print(f"vcan.py: {engine}: {error}", file=sys.stderr)
            if not isinstance(error, BootError):
                break
    return NOT_RUN


if __name__ == "__main__":
    sys.exit(main())
