import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "doubleread.settings")

application = get_wsgi_application()
# Now, so that no request waits for it.
import_module("workspace.jobs.registry").load_tasks()
