import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest
import requests

from benchmarks.harness import ROOT, free_port, wait_for
from tests.installs import only_on_sqlite

NOTEBOOK = """
import sys
from doubleread import client

server = client.Client(*sys.argv[1:])
picked = server.project("clinic").open_round(pick="borderline", sample_size=20)
table = client.agreement(server.project("clinic").ratings("tier").query("counted"), by="category")
verdict = table.set_index("group")["verdict"]["Test results"]
print(client.__file__.startswith(sys.prefix), picked["progress"]["items"], verdict)
"""


@pytest.mark.slow
@only_on_sqlite
def test_the_wheel_runs_the_demo_away_from_the_checkout(tmp_path, new_install):
    with zipfile.ZipFile(built_wheel(tmp_path)) as archive:
        archive.extractall(tmp_path / "installed")
    environment = new_install(sqlite=True).environment | {"PYTHONPATH": str(tmp_path / "installed")}
    python, port = [sys.executable, "-P"], free_port()

    probe = "from doubleread import settings; print(settings.FIXTURES_FOLDER)"
    found = subprocess.run([*python, "-c", probe], env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert found.stdout.strip() == str(tmp_path / "installed/doubleread/fixtures")

    command = [*python, "-m", "doubleread", "demo", "--port", str(port), "--json"]
    with subprocess.Popen(command, env=environment, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            wait_for(f"http://127.0.0.1:{port}/readyz", seconds=120)
            announced = json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")
            browser, account = requests.Session(), announced["accounts"][0]
            sign_in = f"{announced['url']}accounts/login/?next=/p/clinic/"
            browser.get(sign_in)
            form = {"login": account["username"], "password": account["password"]}
            home = browser.post(sign_in, form | {"csrfmiddlewaretoken": browser.cookies["doubleread_csrf"]})
            assert ("Fix the rubric for" in home.text, "simulated" in home.text) == (True, True)
            for path in ("static/css/base.css", "help/", "help/concepts/", "static/help/review.png"):
                assert browser.get(announced["url"] + path).status_code == 200
        finally:
            server.terminate()


def built_wheel(folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def git_url(folder):
    """A repository of the files as they stand, whether or not they are committed."""
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "--git-dir", folder / "source.git"]
    subprocess.run([*git, "init", "--quiet", "--bare"], check=True)
    for step in (["add", "--all"], ["commit", "--quiet", "--no-gpg-sign", "--message", "Source"]):
        subprocess.run([*git, "--work-tree", ROOT, *step], cwd=ROOT, check=True)
    return f"git+{(folder / 'source.git').as_uri()}"


@pytest.mark.long
@only_on_sqlite
@pytest.mark.parametrize("source", [lambda folder: built_wheel(folder).as_uri(), git_url], ids=["wheel", "git"])
def test_an_install_of_its_own_runs_the_demo_the_learner_and_the_client(source, tmp_path, new_install):
    """Only what the package declares is installed, from the registry that uv is set up for."""
    uv = os.environ.get("UV") or shutil.which("uv", path=sysconfig.get_path("scripts")) or pytest.skip("needs uv")
    programs, install = tmp_path / "venv/bin", new_install(sqlite=True)
    options = {"env": install.environment | {"PYTHONPATH": ""}, "cwd": tmp_path, "text": True}

    def run(*command):
        return subprocess.check_output(command, timeout=600, **options)

    run(uv, "venv", "--quiet", "--python", sys.executable, programs.parent)
    pinned = ["--constraints", ROOT / "requirements/base.lock"]
    run(
        uv, "pip", "install", "--quiet", "--python", programs.parent, *pinned, f"doubleread[learn] @ {source(tmp_path)}"
    )

    doubleread = programs / "doubleread"
    run(doubleread, "demo", "--no-serve")
    assert json.loads(run(doubleread, "learn", "clinic", "--json"))["embedded"] == 266
    token = json.loads(run(doubleread, "token", "create", "demo-lead", "--json"))["token"]
    with subprocess.Popen([doubleread, "serve", "--port", str(install.port)], **options) as server:
        try:
            wait_for(f"{install.url}/readyz", seconds=120)
            assert run(programs / "python", "-c", NOTEBOOK, install.url, token).split() == ["True", "20", "revise"]
        finally:
            server.terminate()
