import os
from datetime import timedelta
from urllib.parse import unquote

from csp.constants import NONE, SELF

from doubleread import environment
from workspace.db.install import RELEASE

DOUBLEREAD_HOME = environment.data_folder()
FIXTURES_FOLDER = environment.bundled_folder("fixtures")
DOCS_FOLDER = environment.bundled_folder("docs")
SECRET_KEY = environment.secret_key(DOUBLEREAD_HOME)
DEBUG = False

INSTALLED_APPS = [
    "doubleread",
    "workspace",
    "rubrics",
    "labeling",
    "exports",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "axes",
    "django_htmx",
    "drf_spectacular",
    "rest_framework",
    "template_partials",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "workspace.web.middleware.TrailingSlashMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "workspace.signin.middleware.ActivityMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "workspace.web.middleware.ErrorPageMiddleware",
    "workspace.web.once.OnceMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "doubleread.urls"
WSGI_APPLICATION = "doubleread.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [environment.bundled_folder("templates")],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "template_partials.templatetags.partials",
                "workspace.templatetags.layout",
            ],
        },
    }
]
FORM_RENDERER = "workspace.web.forms.Renderer"

DATABASES = {"default": environment.database(DOUBLEREAD_HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "workspace_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    },
    "local": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}

USE_TZ = True
USE_I18N = False
TIME_ZONE = os.environ.get("DOUBLEREAD_TIME_ZONE", "UTC")

# Where it is reached

_public = environment.public_url()
_https = _public is not None and _public.scheme == "https"
PUBLIC_URL = _public.geturl() if _public else ""
FORCE_SCRIPT_NAME = _public.path or None if _public else None
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *([str(_public.hostname)] if _public else [])]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"] if _public else []
SESSION_COOKIE_NAME = "doubleread_session"
CSRF_COOKIE_NAME = "doubleread_csrf"
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = FORCE_SCRIPT_NAME or "/"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
SECURE_SSL_REDIRECT = _https
SECURE_SSL_HOST = _public.netloc if _public else None
SECURE_REDIRECT_EXEMPT = [r"(^|/)(healthz|readyz)$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
# These two bind other sites under the host's name, so only its owner can choose them.
_hsts = environment.one_of("DOUBLEREAD_HSTS", ["host", "subdomains", "preload"])
SECURE_HSTS_INCLUDE_SUBDOMAINS, SECURE_HSTS_PRELOAD = _hsts != "host", _hsts == "preload"
SILENCED_SYSTEM_CHECKS = [
    *([] if SECURE_HSTS_INCLUDE_SUBDOMAINS else ["security.W005"]),
    *([] if SECURE_HSTS_PRELOAD else ["security.W021"]),
    # It warns that a new cookie or user agent would escape a lockout. Ours is by username alone, so nothing does.
    "axes.W006",
]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

# Files

STATIC_URL = f"{FORCE_SCRIPT_NAME or ''}/static/"
STATICFILES_DIRS = [environment.bundled_folder("static"), ("help", DOCS_FOLDER / "images")]
# Served from where they are installed, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = DOUBLEREAD_HOME / "files"
# The rubric editor sends about ten fields for each option.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

# Accounts

AUTH_USER_MODEL = "workspace.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
ACCOUNT_ADAPTER = "workspace.signin.adapters.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = False
LOGIN_URL = LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "projects"
ACCOUNT_REAUTHENTICATION_REQUIRED = True
# `login_failed` limits guesses at a two-step code. Passwords are counted in workspace/accounts/lockout.py:
# `login` would make people at one address queue for a lock, and turn some away when a whole shift signs in.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": "10/5m/key"}
ALLAUTH_TRUSTED_PROXY_COUNT = 1 if _https else 0
# ActivityMiddleware moves a session's end on, so this is the time without activity.
SESSION_COOKIE_AGE = 60 * environment.whole_number("DOUBLEREAD_IDLE_MINUTES", 60, least=2)

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_USERNAME_CALLABLE = "workspace.accounts.lockout.attempted_username"
AXES_CLIENT_IP_CALLABLE = "workspace.accounts.lockout.client_address"
AXES_LOCKOUT_TEMPLATE = "account/locked_out.html"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True  # the audit log has it
AXES_SENSITIVE_PARAMETERS = ["username", "login", "ip_address"]
AXES_VERBOSE = False

MFA_ADAPTER = "workspace.signin.adapters.TwoStepAdapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Doubleread"
MFA_TOTP_TOLERANCE = 1

SOCIALACCOUNT_ADAPTER = "workspace.signin.adapters.ProviderAdapter"
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": environment.oidc_apps(), "OAUTH_PKCE_ENABLED": True}}

# Mail. Nothing is sent until a server is named.

_smtp = environment.mail_server()
EMAIL_BACKEND = f"django.core.mail.backends.{'smtp' if _smtp.hostname else 'dummy'}.EmailBackend"
EMAIL_HOST = _smtp.hostname or ""
EMAIL_PORT = _smtp.port or environment.MAIL_PORTS.get(_smtp.scheme, 25)
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_smtp.username or ""), unquote(_smtp.password or "")
EMAIL_USE_TLS, EMAIL_USE_SSL = _smtp.scheme == "smtp+starttls", _smtp.scheme == "smtps"
EMAIL_TIMEOUT = 5
DEFAULT_FROM_EMAIL = (
    os.environ.get("DOUBLEREAD_MAIL_FROM") or f"doubleread@{_public.hostname if _public else 'localhost'}"
)

# Comparing by meaning: a model's name on Hugging Face, or a folder that holds its files.

EMBEDDING_MODEL = os.environ.get("DOUBLEREAD_EMBEDDING_MODEL", "").strip() or "Xenova/all-MiniLM-L6-v2"
EMBEDDING_THREADS = environment.whole_number("DOUBLEREAD_EMBEDDING_THREADS", 1, least=1)

# REST API

API_REQUESTS_PER_MINUTE = environment.whole_number("DOUBLEREAD_API_REQUESTS_PER_MINUTE", 6000, least=1)
REST_FRAMEWORK = {
    "DEFAULT_THROTTLE_CLASSES": ["workspace.api.throttling.TokenThrottle"],
    "DEFAULT_AUTHENTICATION_CLASSES": ["workspace.api.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_SCHEMA_CLASS": "workspace.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "workspace.api.errors.handle_exception",
    "URL_FORMAT_OVERRIDE": None,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Doubleread",
    "VERSION": RELEASE,
    "SCHEMA_PATH_PREFIX": r"/api/v1/(projects/\{slug\}/)?",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {"MemberRoleEnum": "workspace.models.Role"},
}

# Jobs

JOB_LEASE_SECONDS = float(os.environ.get("DOUBLEREAD_JOB_LEASE_SECONDS", "60"))
JOB_QUEUE_MODULE = "doubleread.celery"
CELERY_IMPORTS = ["workspace.jobs.nudges"]
CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT, CELERY_BROKER_TRANSPORT_OPTIONS = environment.broker(DOUBLEREAD_HOME)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"private": {"class": "workspace.logs.PrivateFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "private"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"axes": {"level": "ERROR"}, "django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
