import re
from pathlib import Path

import pytest
import typer

from studies.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
MANUAL = "\n".join(PAGES.values())
COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", sorted(COMMANDS))
def test_a_command_and_its_options_are_documented(name):
    command = COMMANDS[name]
    assert f"fewest {name}" in MANUAL
    assert f"fewest {name}" in command.help
    flags = [flag for option in command.params for flag in option.opts if flag.startswith("--")]
    assert [flag for flag in flags if flag not in MANUAL] == []


def test_the_manual_names_only_real_commands_and_options():
    for name, rest in re.findall(r"(?:^ *|`|/)fewest ([a-z]+)([^`\n#]*)", MANUAL, re.MULTILINE):
        known = {flag for option in COMMANDS[name].params for flag in option.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= known, name + rest


def test_every_link_leads_to_a_file():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
