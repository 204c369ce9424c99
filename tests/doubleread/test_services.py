"""A real Redis that goes away, and a real pgbouncer."""

import os
import shutil
import socket
import subprocess
from urllib.parse import urlsplit

import pytest

from benchmarks.harness import free_port
from tests.doubleread.test_faults import Lead, has_ended, wait_until
from tests.installs import POSTGRESQL_URL, only_on_sqlite
from tests.workload import create_project

pytestmark = pytest.mark.slow
PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


@pytest.fixture
def start_service():
    processes = []

    def start(port, *command):
        processes.append(subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL))
        wait_until(lambda: _is_open(port))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@only_on_sqlite
@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")
def test_a_worker_goes_on_while_redis_is_down_and_after(new_install, start_service):
    install, port = new_install(), free_port()
    redis = (port, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
    install.environment["CELERY_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
    create_project(install, "clinic", 5)
    lead, broker = Lead(install), start_service(*redis)
    install.serve()

    for fault in (broker.kill, lambda: None, lambda: start_service(*redis), lambda: None):
        lead.start_next_job()
        fault()
        assert wait_until(lambda: has_ended(job := lead.job()) and job)["state"] == "done"


@pytest.mark.skipif(not (POSTGRESQL_URL and PGBOUNCER), reason="needs PostgreSQL and pgbouncer")
def test_commands_that_read_many_rows_work_behind_pgbouncer(new_install, start_service, tmp_path):
    install, port = new_install(), free_port()
    create_project(install, "clinic", 5)
    direct = urlsplit(install.environment["DATABASE_URL"])
    (settings := tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={direct.hostname} port={direct.port} user={direct.username}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        # The reset loses what a transaction leaves behind, as the next one's other connection would.
        "pool_mode = transaction\nserver_reset_query = CLOSE ALL\nserver_reset_query_always = 1\n"
    )
    start_service(port, PGBOUNCER, "--quiet", *(["--user", "nobody"] if os.geteuid() == 0 else []), settings)
    install.environment["DATABASE_URL"] = direct._replace(netloc=f"{direct.username}@127.0.0.1:{port}").geturl()

    assert "project.created" in install.run("audit", "clinic")
    for words in (
        "round open clinic --overlap 1 --sample 2 --again",
        "report clinic refusals",
        f"export clinic --format labels --out {tmp_path}/labels",
        f"backup {tmp_path}/backup.zip",
    ):
        install.run(*words.split())
