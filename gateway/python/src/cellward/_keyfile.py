import contextlib
import os
import re
import tempfile
from pathlib import Path

from .laws.keys import Key


def load_key(path: str | os.PathLike[str]) -> Key:
    """Returns the key in a file, which it first creates, for its owner alone, if there is none."""
    file = Path(path).expanduser()
    if not file.exists():
        _create(file)
    text = file.read_text("utf-8-sig", "replace").strip()
    if not re.fullmatch("[0-9a-fA-F]{64}", text):
        raise ValueError(f"{file} is not a key file, which has 64 hexadecimal digits")
    return Key(bytes.fromhex(text))


def _create(file: Path) -> None:
    """Links a whole file into place, so processes that start together get one key."""
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=file.parent, prefix=".key") as draft:
        print(Key.generate().seed().hex(), file=draft, flush=True)
        os.fsync(draft.fileno())
        with contextlib.suppress(FileExistsError):
            os.link(draft.name, file)
