"""The generated pages follow the code, and leave nothing unexplained."""

import re
import subprocess
import sys
from pathlib import Path

from cryptoguard.results.columns import COLUMNS, MEANINGS, STATUSES
from cryptoguard.settings.definitions import KEYS
from cryptoguard.settings.part_definitions import PARTS

REPOSITORY = Path(__file__).parents[2]


def test_the_generated_pages_are_up_to_date():
    command = [sys.executable, REPOSITORY / "docs/generate.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_setting_has_a_meaning_its_values_and_a_default():
    fields = {f"{family}.{name}": key for family in PARTS for name, key in PARTS[family].items()}
    for name, key in (KEYS | fields).items():
        assert key.help.strip(".") and key.takes, name
        assert key.default is not None or key.if_unset, name


def test_every_column_has_a_meaning_and_every_meaning_a_column():
    explained = {name for topic in MEANINGS.values() for name, text in topic.items() if text}
    fixed = {re.sub(r"^level\d", "levelN", name) for name in COLUMNS if name not in KEYS}
    assert fixed - explained == set()
    assert {name for name in explained - fixed if not re.search(r"^coreN\.|NAME", name)} == set()


def test_every_status_is_one_that_the_sources_give():
    files = (
        each for top in ("analysis", "configs", "src") for each in (REPOSITORY / top).rglob("*")
    )
    source = "".join(
        each.read_text("utf-8")
        for each in files
        if each.suffix in (".py", ".cc", ".hh") and each.name != "columns.py"
    )
    assert [status for status in STATUSES if f'"{status}"' not in source] == []


def test_every_conformance_check_is_explained():
    checks = re.findall(
        r'run\("(.+?)"', (REPOSITORY / "src/conformance/conformance.cc").read_text()
    )
    page = (REPOSITORY / "docs/reference/catalog.md").read_text()
    assert len(checks) > 10 and [name for name in checks if f"\n| {name} |" not in page] == []


def test_links_from_and_to_the_readme_lead_somewhere():
    """The site's build checks every other link."""
    readme = (REPOSITORY / "README.md").resolve()
    for page in (readme, *(REPOSITORY / "docs").rglob("*.md")):
        for name, anchor in re.findall(r"\]\(([^):#]+)#?([^)]*)\)", page.read_text("utf-8")):
            target = (page.parent / name).resolve()
            if readme not in (page, target):
                continue
            assert target.exists(), f"{page.name} links to {name}"
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.M) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in anchors, f"{page.name} links to {name}#{anchor}"
