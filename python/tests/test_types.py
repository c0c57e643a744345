"""The stubs and the docstrings are complete."""

import ast
import inspect
import re
from pathlib import Path

import texelink


def without_private(names):
    return {name for name in names if not name.startswith("_")}


def declared(body):
    """The definitions in a stub's module or class, by name."""
    nodes = [node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.AnnAssign)]
    return {node.target.id if isinstance(node, ast.AnnAssign) else node.name: node for node in nodes}


def test_the_stub_matches_the_module():
    """mypy's stubtest cannot read nanobind's functions, but their docstrings are their signatures."""
    package = Path(texelink.__file__).parent
    assert (package / "py.typed").exists()
    pairs = [(ast.parse((package / "_native.pyi").read_text()), texelink._native)]
    for stub, real in pairs:
        if isinstance(stub, ast.Module | ast.ClassDef):
            members = declared(stub.body)
            assert without_private(members) == without_private(vars(real))
            pairs += [(node, getattr(real, name)) for name, node in members.items() if name in vars(real)]
        elif isinstance(stub, ast.FunctionDef) and callable(real):
            parameters = re.findall(r"\bself\b|\w+: ", real.__doc__.splitlines()[0])
            assert len(parameters) == len(stub.args.posonlyargs + stub.args.args), stub.name
    assert len(pairs) > 90


def test_all_that_is_public_is_described():
    public = {name: getattr(texelink, name) for name in texelink.__all__ if name != "__version__"}
    for name, value in list(public.items()):
        members = vars(value).items() if inspect.isclass(value) else ()
        described = inspect.isfunction, lambda member: isinstance(member, property)
        public |= {f"{name}.{own}": one for own, one in members if own[0] != "_" and any(is_(one) for is_ in described)}
    assert "Image.tensor" in public
    assert [name for name, value in public.items() if not value.__doc__] == []
