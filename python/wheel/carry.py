"""Install the Python module with private copies of the libraries that it takes from the pinned tools.

A process may hold other versions of the same libraries: PyTorch's, OpenCV's, or those of a Vulkan driver. A new file
name alone would not keep them apart, since a library that was loaded with RTLD_GLOBAL lends its symbols to all that
follow, and libstdc++ has symbols that the loader makes unique in the process. So the symbols are renamed too.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import notices

ROOT = Path(__file__).resolve().parents[2]

# A process has one C library and one unwinder. With the pinned sysroot, those of glibc 2.28 are new enough.
SYSTEM = re.compile(r"(lib(c|m|dl|rt|pthread|gcc_s)|ld-linux-x86-64)\.so")

# Dear ImGui links these for its back ends, which texelink never calls. Vulkan's loader is opened by name.
LOADER = "libvulkan.so.1"
UNUSED = re.compile(r"lib(SDL2|GL|vulkan)\b")
UNUSED_SYMBOL = re.compile(r"SDL_|(gl|vk)[A-Z]")


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def private_name(library: str) -> str:
    return "libtexelink-" + library.removeprefix("lib")


def without_paths(binary: bytes, folders: Iterable[Path]) -> bytes:
    """Cut the folders from the start of paths in PTX's line tables and in C strings. Nothing else moves."""
    for folder in folders:
        start = re.escape(bytes(folder))
        in_ptx = re.compile(rb'(\.file\s+\d+ ")' + start + rb'/([^"]*")')
        binary = in_ptx.sub(lambda found: (found[1] + found[2]).ljust(len(found[0])), binary)
        in_c = re.compile(rb"(?<=\0)" + start + rb"(/etc)(?=\0)")
        binary = in_c.sub(lambda found: found[1].ljust(len(found[0]), b"\0"), binary)
        # Assertions name their headers. The linker shares the ends of strings, so those stay where they are.
        binary = binary.replace(bytes(folder / "include"), b"/" * len(bytes(folder)) + b"/include")
    return binary


class Carrier:
    def __init__(self, tools: Path, patchelf: Path, hidden_folders: list[Path]) -> None:
        self.tools = tools
        self.patchelf = patchelf
        self.hidden_folders = hidden_folders

    def needed(self, binary: Path) -> list[str]:
        return [name for name in run(self.patchelf, "--print-needed", binary).split() if not SYSTEM.match(name)]

    def libraries_of(self, binary: Path) -> set[str]:
        """Those to carry, with all that they need in turn."""
        direct = {name for name in self.needed(binary) if not UNUSED.match(name)}
        return direct.union(*(self.libraries_of(self.tools / "lib" / name) for name in direct))

    def symbols(self, binary: Path, kind: str) -> set[str]:
        listing = run(self.binutil("nm"), "--dynamic", f"--{kind}-only", "--portability", binary)
        rows = (line.split() for line in listing.splitlines())
        # An absolute symbol is the name of a version.
        return {name.partition("@")[0] for name, section, *_ in rows if section != "A"}

    def binutil(self, name: str) -> Path:
        return self.tools / "bin" / f"x86_64-conda-linux-gnu-{name}"

    def copy(self, source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
        run(self.binutil("strip"), "--strip-unneeded", target)
        target.write_bytes(without_paths(target.read_bytes(), self.hidden_folders))

    def relink(self, binary: Path, renamed: set[str], library_folder: str) -> None:
        names = {name: f"texelink_{name}" for name in renamed}
        if "imgui" in binary.name:
            names |= {name: "abort" for name in self.symbols(binary, "undefined") if UNUSED_SYMBOL.match(name)}
        with tempfile.NamedTemporaryFile("w") as table:
            table.writelines(f"{old} {new}\n" for old, new in names.items())
            table.flush()
            run(self.patchelf, "--rename-dynamic-symbols", table.name, binary)
        for name in self.needed(binary):
            change = ["--remove-needed", name] if UNUSED.match(name) else ["--replace-needed", name, private_name(name)]
            run(self.patchelf, *change, binary)
        run(self.patchelf, "--set-rpath", library_folder, binary)

    def install(self, module: Path, package: Path) -> list[Path]:
        """Return the files of the tools that were carried."""
        sources = [self.tools / "lib" / name for name in sorted(self.libraries_of(module))]
        renamed = set[str]().union(*(self.symbols(binary, "defined") for binary in [module, *sources]))
        renamed = {name for name in renamed if not name.startswith("PyInit_")}

        self.copy(module, package / module.name)
        self.relink(package / module.name, renamed, "$ORIGIN/_libraries")
        for source in sources:
            target = package / "_libraries" / private_name(source.name)
            self.copy(source, target)
            self.relink(target, renamed, "$ORIGIN")
            run(self.patchelf, "--set-soname", target.name, target)

        # For a system that has no loader. It keeps its name, and lies where only the package looks.
        loader = self.tools / "lib" / LOADER
        self.copy(loader, package / "_libraries" / "vulkan" / LOADER)
        return [*sources, loader]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path)
    parser.add_argument("package", type=Path)
    parser.add_argument("--tools", type=Path, required=True)
    parser.add_argument("--patchelf", type=Path, required=True)
    parser.add_argument("--portable", action="store_true", help="leave out this machine's paths, and add the licences")
    options = parser.parse_args()

    carrier = Carrier(options.tools, options.patchelf, [options.tools, ROOT] if options.portable else [])
    carried = carrier.install(options.module, options.package)
    if options.portable:
        notices.write(options.package / "_libraries" / "licenses", options.tools, carried)


if __name__ == "__main__":
    main()
