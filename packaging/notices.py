"""Writes THIRD-PARTY-NOTICES.txt: the licence of every crate that goes into the binary."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
LICENCE_FILES = ("licen", "copying", "notice", "unlicense")


def cargo(*arguments: str) -> str:
    command = ["cargo", *arguments, "--locked"]
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8")


def licence_texts(folder: Path) -> list[str]:
    # One level down is where a crate keeps the licence of C code that it bundles.
    files = sorted([*folder.glob("*"), *folder.glob("*/*")])
    found = [f for f in files if f.name.lower().startswith(LICENCE_FILES)]
    return [f.read_text("utf-8", "replace").strip() for f in found if f.is_file()]


def main() -> None:
    tree = cargo(
        "tree",
        "--all-features",
        "--edges=normal,build",
        "--prefix=none",
        "--format={p}",
    )
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    crates_of: defaultdict[str, list[str]] = defaultdict(list)
    metadata = cargo("metadata", "--all-features", "--format-version=1")
    for crate in json.loads(metadata)["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in used:
            texts = licence_texts(Path(crate["manifest_path"]).parent)
            for text in texts or [f"Licensed under {crate['license']}."]:
                crates_of[text].append(f"{crate['name']} {crate['version']}")
    notices = [f"{', '.join(names)}\n\n{text}\n" for text, names in crates_of.items()]
    separator = f"\n{'=' * 79}\n\n"
    (ROOT / "THIRD-PARTY-NOTICES.txt").write_text(separator.join(notices), "utf-8")


if __name__ == "__main__":
    main()
