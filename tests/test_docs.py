"""The docs as files: their links, their commands and their examples. Help's own links have a test beside it."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class
from django.core.management.base import CommandError

from benchmarks.harness import ROOT
from doubleread.manual.pages import headings, markdown
from labeling.models import Item, Round
from rubrics.queries import current_version
from scripts.take_pictures import take_pictures
from tests.installs import only_on_sqlite
from workspace.models import Project

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def tokens_of(page):
    return markdown().parse(page.read_text())


def links_of(page):
    children = (child for token in tokens_of(page) for child in token.children or ())
    return [link for child in children if (link := child.attrs.get("href") or child.attrs.get("src"))]


def blocks_of(name):
    return [token for token in tokens_of(ROOT / "docs" / name) if token.type == "fence"]


def commands_of(block):
    """Each line's arguments, and the file that its output goes to."""
    for line in block.content.replace("\\\n", "").splitlines():
        if line.startswith("doubleread "):
            words = shlex.split(line, comments=True)[1:]
            yield (words[:-2], words[-1]) if ">" in words else (words, None)


def follow(blocks, command):
    for block in blocks:
        language, _, file = block.info.partition(" ")
        if file:
            Path(file).write_text(block.content)
        for words, output in commands_of(block) if language == "sh" else ():
            printed = command(*words)
            if output:
                Path(output).write_text(printed)


def test_every_link_leads_to_a_file_and_a_heading():
    def leads_somewhere(page, link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in {each for _, each, _ in headings(tokens_of(target))})

    links = [(page, link) for page in PAGES for link in links_of(page) if not link.startswith("https://")]
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []
    shown = {Path(link).name for _, link in links if link.endswith(".png")}
    assert shown == {picture.name for picture in (ROOT / "docs/images").iterdir()}


def test_every_command_in_the_docs_is_one_that_doubleread_takes():
    blocks = [(page, token) for page in PAGES for token in tokens_of(page) if token.type == "fence"]
    written = [(page, words) for page, block in blocks for words, _ in commands_of(block)]
    refused = []
    for page, (name, *arguments) in written:
        try:
            load_command_class(get_commands()[name], name).create_parser("doubleread", name).parse_args(arguments)
        except (KeyError, CommandError, SystemExit) as error:
            refused.append((page.name, name, arguments, error))
    assert refused == []
    assert len(written) > 100


@pytest.mark.slow
def test_the_guides_commands_run_on_the_demo(transactional_db, command, settings, tmp_path, monkeypatch):
    settings.DOUBLEREAD_HOME = tmp_path
    monkeypatch.chdir(tmp_path)
    command("demo", "--no-serve")
    clinic = Project.objects.get(slug="clinic")

    *before_the_edit, changes, after_the_edit = blocks_of("guide-revising.md")
    follow(before_the_edit, command)
    rubric = Path("rubric.yaml")
    rubric.write_text(re.sub(r"to\s+interpret\s+their\s+test\s+results,\s+", "", rubric.read_text()) + changes.content)
    follow([after_the_edit], command)
    assert current_version(clinic).number == 2

    follow(blocks_of("guide-training-set.md"), command)
    assert Path("sft/train.jsonl").stat().st_size * Path("suite/suite.jsonl").stat().st_size > 0

    follow(blocks_of("guide-weekly.md"), command)
    assert Item.objects.of(clinic).filter(source_id__startswith="week-").count() == 2
    assert Round.objects.latest("pk").selection == "random"
    assert Path("refusals.html").stat().st_size * Path("this-week.zip").stat().st_size > 0


def test_a_first_project_by_command_runs_up_to_the_reviewers(db, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands, chats = blocks_of("first-project.md")
    follow([chats, commands], lambda name, *arguments: name == "serve" or command(name, *arguments))
    assert Item.objects.get().state == Item.State.IN_REVIEW


@pytest.mark.long
def test_the_guide_loads_its_training_set(db, command, settings, tmp_path, monkeypatch):
    pytest.importorskip("datasets")
    settings.DOUBLEREAD_HOME = tmp_path
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command("demo", "--no-serve")
    exporting, loading = blocks_of("guide-training-set.md")
    follow([exporting], command)
    assert "'role': 'assistant'" in subprocess.check_output([sys.executable, "-c", loading.content], text=True)


@pytest.mark.long
@only_on_sqlite
def test_the_guides_can_be_followed_in_a_browser_and_give_every_picture(chromium, new_install, tmp_path):
    take_pictures(new_install(sqlite=True), chromium, tmp_path / "images")
    taken, kept = ({file.name for file in folder.iterdir()} for folder in (tmp_path / "images", ROOT / "docs/images"))
    assert taken == kept
