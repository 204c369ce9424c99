import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="doubleread-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["DOUBLEREAD_HOME"] = _home
# A developer's own install must never be the one under test.
for _name in ("DATABASE_URL", "CELERY_BROKER_URL", "DOUBLEREAD_PUBLIC_URL", "DOUBLEREAD_SMTP_URL"):
    os.environ.pop(_name, None)
if _url := os.environ.get("TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = _url
# Playwright keeps an event loop in the test's thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

from doubleread.settings import *  # noqa: E402, F403
from doubleread.settings import DATABASES  # noqa: E402

os.environ.pop("DATABASE_URL", None)
DATABASES["default"]["CONN_MAX_AGE"] = 0
# Tables come from the models, as in a new install. test_install.py holds them equal to what the migrations build.
DATABASES["default"]["TEST"] = {"MIGRATE": False}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, not memory, so that threads get connections of their own.
    DATABASES["default"]["TEST"]["NAME"] = f"{_home}/test.sqlite3"
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;"

# The limit is shared by a write now and then, which would upset a count of queries.
API_REQUESTS_PER_MINUTE = 10**8
CELERY_TASK_ALWAYS_EAGER = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
