"""Fails if two files define a type of the same name in one namespace.

No compiler or linker reports that, and the linker may then give one type the other's inline code.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"


def defined_types(path: Path) -> Iterator[str]:
    """Relies on clang-format, which indents nothing that stands directly in a namespace."""
    namespaces: list[str] = []
    for line in path.read_text().splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif all(namespaces) and (
            found := re.match(r"(?:struct|class|enum class) (\w+) .*\{", line)
        ):
            yield "::".join([*namespaces, found[1]])


def main() -> int:
    files = defaultdict(list)
    for path in sorted(SOURCE.rglob("*.[ch]pp")):
        for name in defined_types(path):
            files[name].append(str(path.relative_to(SOURCE)))
    clashes = {name: paths for name, paths in files.items() if len(paths) > 1}
    for name, paths in clashes.items():
        print(f"{name} is defined in {' and in '.join(paths)}")
    return 1 if clashes else 0


if __name__ == "__main__":
    sys.exit(main())
