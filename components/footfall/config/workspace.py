"""A workspace: the folder that holds a team's settings, data versions, runs and models."""

import os
import shutil
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from footfall.system.errors import FULL_DISK, FootfallError, UsageError
from footfall.system.files import write_text
from footfall.system.locks import locked

TEMPLATES = {
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
    ".dvcignore": "dvcignore",
    "dvc.yaml": "dvc.yaml",
    "data/.gitignore": "data-gitignore",
    "data/README.md": "data-readme.md",
    "params.yaml": "params.yaml",  # last, since it marks the workspace as whole
}
LEAST_FREE = 8 * 2**20  # bytes
VARIABLE = "FOOTFALL_WORKSPACE"


def _from(folder: Path, path: Path | str) -> Path:
    """A leading ~ is a home folder, unless something here has that name."""
    literal = Path(path).parts[:1] != ("~",) and folder.joinpath(*Path(path).parts[:1]).exists()
    return folder / (path if literal else os.path.expanduser(path))  # noqa: PTH111  (It never raises.)


@dataclass(frozen=True)
class Workspace:
    """Nothing stored here names `root`, so the folder can be moved."""

    root: Path

    @classmethod
    def at(cls, folder: Path | None = None) -> Self:
        return cls(_from(Path(), folder or os.environ.get(VARIABLE) or ".").resolve())

    @classmethod
    def find(cls, folder: Path | None = None) -> Self:
        workspace = cls.at(folder)
        if not workspace.exists():
            raise UsageError(
                f"{workspace.root} is not a Footfall workspace. Run `footfall init` there (in Python, `init()`), "
                "or name one with --workspace."
            )
        return workspace

    def exists(self) -> bool:
        stages = self.root / "dvc.yaml"
        return self.params.is_file() and stages.is_file() and b"footfall" in stages.read_bytes().lower()

    def create(self) -> None:
        """Write whichever of the workspace's files are missing."""
        texts = {
            self.root / name: (Path(__file__).with_name("templates") / template).read_text()
            for name, template in TEMPLATES.items()
        }
        for path, text in texts.items():
            foreign = path.parent.name != "data" and path.exists() and path.read_bytes() != text.encode()
            if foreign and not self.exists():
                raise UsageError(f"{path} belongs to another project. Make the workspace in a new folder.")
        for path, text in texts.items():
            if not path.exists():
                write_text(path, text)

    def path(self, given: Path | str) -> Path:
        """A path as params.yaml or a form has it: absolute, from a home folder, or from the workspace."""
        return _from(self.root, given)

    def label(self, path: Path) -> str:
        """The other way round. A path inside the workspace is relative, so that it can move. A link keeps its name."""
        whole = Path(os.path.normpath(path.absolute().parent.resolve() / path.name))
        return str(whole.relative_to(self.root) if whole.is_relative_to(self.root) else whole)

    @property
    def params(self) -> Path:
        return self.root / "params.yaml"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def state(self) -> Path:
        """The servers' databases, checkpoints, logs and locks. Only the owner can look inside."""
        folder = self.root / ".footfall"
        if not (folder / ".gitignore").exists():
            folder.mkdir(mode=0o700, exist_ok=True)
            write_text(folder / ".gitignore", "*\n")
        if folder.stat().st_mode & 0o077:  # A copy or an archive may have opened it.
            folder.chmod(0o700)
        return folder

    @property
    def scratch(self) -> Path:
        """For temporary files. The system's folder may be in memory."""
        (folder := self.state / "scratch").mkdir(exist_ok=True)
        return folder

    def require_room(self) -> None:
        """SQLite cannot even record a failure on a full disk, and its servers then only say to try again."""
        if shutil.disk_usage(self.root).free < LEAST_FREE:
            raise FootfallError(FULL_DISK)

    def lock(self, name: str) -> Path:
        return self.state / "locks" / name

    def busy(self) -> AbstractContextManager[object]:
        """Held by whatever reads data or keeps scratch files, so that `gc` frees nothing from under it."""
        return locked(self.lock("busy"), shared=True)

    def dataset(self, name: str) -> Path:
        return self.root / "data" / "datasets" / name

    def store(self, name: str) -> Path:
        """The files of all versions of a dataset. DVC tracks this folder."""
        return self.dataset(name) / "store"

    def versions(self, name: str) -> Path:
        """The records of a dataset's versions and files, which git can hold."""
        return self.root / "data" / "versions" / name

    def suite(self, name: str) -> Path:
        """A dataset's expectations, where Great Expectations looks for them."""
        return self.root / "gx" / "expectations" / f"{name}.json"

    def validation_page(self, name: str) -> Path:
        return self.reports / "validation" / f"{name}.html"

    def picture(self, name: str) -> Path:
        return self.reports / "data" / f"{name}.png"

    def frames(self, name: str) -> Path:
        return self.root / "data" / "frames" / name

    def downloads(self, name: str) -> Path:
        return self.root / "data" / "downloads" / name
