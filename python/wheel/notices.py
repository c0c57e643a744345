"""Gather the licences of all that a wheel carries, from the packages that it came in."""

import json
import shutil
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]

# Compiled into the module, so that no file shows them.
CONDA_HEADERS = {"glm", "libvulkan-headers", "nlohmann_json", "xbyak"}
PYPI_HEADERS = {"nanobind": "nanobind", "apache-tvm-ffi": "dlpack"}

INDEX = """\
This package carries the following, each under the licence in the folder of its name. The libraries are conda-forge's
builds of these versions, with new names for their files and symbols. conda-forge's recipes lead to their sources.
This software is based in part on the work of the Independent JPEG Group.

"""


def copy_conda_licences(record: dict[str, Any], tools: Path, folder: Path) -> None:
    files = [tools / name for name in record["files"] if name.startswith("share/licenses/")]
    unpacked = Path(record["extracted_package_dir"])
    files += [path for path in unpacked.glob("info/licenses/**/*") if path.is_file()]
    if not files:
        raise SystemExit(f"the licence of {record['name']} is gone from {unpacked}; remove {tools} to fetch it again")
    folder.mkdir(parents=True, exist_ok=True)
    for path in files:
        shutil.copyfile(path, folder / path.name)


def write(folder: Path, tools: Path, carried: list[Path]) -> None:
    """Fill `folder` for the files in `carried`, which are from the conda environment `tools`."""
    files = {path.resolve().relative_to(tools.resolve()).as_posix() for path in carried}
    lines = []
    for path in sorted(tools.glob("conda-meta/*.json")):
        record = json.loads(path.read_bytes())
        if record["name"] in CONDA_HEADERS or not files.isdisjoint(record["files"]):
            copy_conda_licences(record, tools, folder / record["name"])
            lines.append(f"{record['name']} {record['version']} {record['build']}: {record['license']}")
        # libstdc++'s package has only its exception to the GPL. The linker's has the GPL itself.
        if record["name"] == "ld_impl_linux-64":
            (folder / "libstdcxx").mkdir(parents=True, exist_ok=True)
            shutil.copy(Path(record["extracted_package_dir"], "info/licenses/COPYING3"), folder / "libstdcxx")

    texts = {name: distribution(source).read_text("licenses/LICENSE") for source, name in PYPI_HEADERS.items()}
    robin_map = distribution("nanobind").locate_file("nanobind/ext/robin_map/include/tsl/robin_map.h")
    texts["robin-map"] = robin_map.read_text().partition("#ifndef")[0]
    texts["inter"] = (ROOT / "assets" / "Inter-LICENSE.txt").read_text(encoding="utf-8")
    for name, text in texts.items():
        if not text:
            raise SystemExit(f"the licence of {name} is not in its package")
        (folder / name).mkdir()
        (folder / name / "LICENSE").write_text(text, encoding="utf-8")
    (folder / "README.txt").write_text(INDEX + "\n".join([*lines, *texts]) + "\n", encoding="utf-8")
