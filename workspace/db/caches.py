"""Django's default cache is a database table, so that django-allauth's limits hold across processes."""

from typing import cast

from django.core.cache import BaseCache, caches
from django.utils.connection import ConnectionProxy

# For what each process may as well work out by itself. It costs no query.
local_cache = cast(BaseCache, ConnectionProxy(caches, "local"))
