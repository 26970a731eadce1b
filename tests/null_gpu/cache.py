"""Keeps what is slow to make in build-tools/, for all builds and for tests that run at once."""

import fcntl
import hashlib
import shutil
from pathlib import Path
from typing import Callable, Iterable

TOOLS = Path(__file__).resolve().parents[2] / "build-tools"


def cached(name: str, inputs: Iterable[object], make: Callable[[Path], object]) -> Path:
    """Returns a folder that `make` has filled. A path among the inputs stands for its content."""
    digest = hashlib.sha256()
    for item in inputs:
        digest.update(item.read_bytes() if isinstance(item, Path) else repr(item).encode())
    folder = (TOOLS / "null-gpu").resolve() / f"{name}-{digest.hexdigest()[:16]}"
    if not (folder / ".whole").exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / ".whole").exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                make(folder)
                (folder / ".whole").touch()
    return folder
