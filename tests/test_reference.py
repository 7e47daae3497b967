"""The reference names every command, public name and option."""

import inspect
import re

import typer

import ruletree
from ruletree.cli.app import _application
from tests.support.paths import ROOT

CODE = " ".join(re.findall(r"`([^`\n]+)`", (ROOT / "docs" / "reference.md").read_text("utf-8")))
NAMED = set(re.findall(r"\w+", CODE.replace("--", " ").replace("-", "_")))


def test_every_command_and_flag_is_named():
    commands = typer.main.get_command(_application("--help")).commands
    flags = {
        each.opts[0].removeprefix("--").replace("-", "_")
        for command in commands.values()
        for each in command.params
        if each.param_type_name == "option"
    }
    assert "max_depth" in flags
    assert {*commands, *flags} - NAMED == set()


def test_every_public_name_and_keyword_is_named():
    members = [name for name in dir(ruletree.Model) if not name.startswith("_")]
    callables = [getattr(ruletree, name) for name in ruletree.__all__]
    callables += [getattr(ruletree.Model, name) for name in members]
    keywords = {
        name
        for function in filter(inspect.isfunction, callables)
        for name, each in inspect.signature(function).parameters.items()
        if each.kind is each.KEYWORD_ONLY
    }
    assert "max_depth" in keywords
    assert {*ruletree.__all__, *members, *keywords} - NAMED == set()
