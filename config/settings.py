"""Everything that the environment decides. docs/configuration.md describes each variable."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil
from django.http.request import split_domain_port

from config import environment
from config.variables import default_data_dir

BASE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = environment.folder("DATA_DIR", default_data_dir())
MODELS_DIR = environment.folder("MODELS_DIR", DATA_DIR / "models")
BASE_URL = environment.origin("BASE_URL")
ALLOWED_ORIGINS = environment.origins("ALLOWED_ORIGINS")
OPERATOR_API_KEY = environment.text("API_KEY")
INPUT_DIR = environment.folder("INPUT_DIR", DATA_DIR / "input")
AUDIO_URL_ALLOWED_HOSTS = environment.items("AUDIO_URL_ALLOWED_HOSTS", default="*")

ENGINES = ("qwen", "kokoro", "piper", "remote", "whisper")
WORKER_ENGINES = environment.choices("ENGINES", ENGINES) or list(ENGINES)
WORKER_CORES = environment.count("CORES")
MODEL_MEMORY_MB = environment.count("MODEL_MEMORY_MB") or psutil.virtual_memory().total // 2**20 // 4
PRECISION = environment.choice("PRECISION", "auto", "fp32")

METRICS_KEY = environment.text("METRICS_KEY")
LOG_LEVEL = environment.choice("LOG_LEVEL", "warning", "info", "debug")

_postgresql = environment.postgresql("DATABASE_URL")
_bucket = environment.bucket("STORAGE_URL")
REDIS_URL = environment.url("REDIS_URL", "redis://host:6379", "redis", "rediss", "unix")
SHARES_DATABASE = bool(_postgresql)

DEBUG = False
SECRET_KEY = environment.secret_key("SECRET_KEY", DATA_DIR, shared=SHARES_DATABASE)
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *(split_domain_port(host)[0] or host for host in environment.items("ALLOWED_HOSTS")),
    *([split_domain_port(urlsplit(BASE_URL).netloc)[0]] if BASE_URL else []),
]
CSRF_TRUSTED_ORIGINS = [BASE_URL] if BASE_URL else []
BEHIND_HTTPS = BASE_URL.startswith("https://")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_HTTPS
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if BEHIND_HTTPS else None
SECURE_SSL_HOST = urlsplit(BASE_URL).netloc or None
SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]  # asked of each process, behind the proxy
SECURE_HSTS_SECONDS = 365 * 86_400 * BEHIND_HTTPS
SILENCED_SYSTEM_CHECKS = [
    # HSTS for subdomains, and its preload list, would bind sites that are not this one.
    "security.W005",
    "security.W021",
    # Desktop apps need http redirects, and accounts.oauth.clients allows them to loopback only.
    "oauth2_provider.W008",
]
# Cookies ignore ports, so the usual names would collide with other local Django sites.
SESSION_COOKIE_NAME = "voicebooth_session"
CSRF_COOKIE_NAME = "voicebooth_csrf"
# A voiceover's 200,000 characters, each escaped as a JSON surrogate pair, take 2.4 MB.
DATA_UPLOAD_MAX_MEMORY_SIZE = 3 * 2**20
AUDIO_UPLOAD_MAX_BYTES = 26 * 2**20
BODIES_ON_DISK_MAX_BYTES = 20 * AUDIO_UPLOAD_MAX_BYTES
BODIES_IN_MEMORY_MAX_BYTES = 6 * AUDIO_UPLOAD_MAX_BYTES
AUDIO_UPLOAD_PATHS = (
    "/tts/uploads/",
    "/tts/generate-upload",
    "/tts/stream-upload",
    "/api/references",
    "/v1/audio/transcriptions",
)

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_q",
    "ninja",
    "oauth2_provider",
    "config",
    "system",
    "accounts",
    "voices",
    "speech",
    "dashboard",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "dashboard.middleware.page_policy",
    "operations.middleware.Outages",
]
ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static"]

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "voicebooth.sqlite3",
        "CONN_MAX_AGE": 600,
        "OPTIONS": {
            # Taking the write lock up front turns "database is locked" into a short wait.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA journal_size_limit=33554432",
        },
        # Races need a file: an in-memory database has other locking rules.
        "TEST": {"NAME": DATA_DIR / "test.sqlite3"},
    }
}
if _postgresql:
    _postgresql["OPTIONS"] = {
        "connect_timeout": 5,
        "tcp_user_timeout": 15_000,
        # A machine that freezes or is cut off in mid-transaction must not keep its locks.
        "options": "-c idle_in_transaction_session_timeout=10s",
    } | _postgresql.get("OPTIONS", {})
    DATABASES["default"] = _postgresql | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "system.storage.DurableStorage", "OPTIONS": {"location": DATA_DIR / "audio"}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _bucket:
    STORAGES["default"] = {"BACKEND": "system.s3.BucketStorage", "OPTIONS": _bucket}
if REDIS_URL:
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
            "CONFIG": {
                "hosts": [{"address": REDIS_URL, "socket_connect_timeout": 3}],
                "prefix": "voicebooth",
            },
        }
    }

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign_in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "/"
TIME_ZONE = "UTC"
USE_I18N = False

OAUTH2_PROVIDER_APPLICATION_MODEL = "accounts.Client"
OAUTH2_PROVIDER = {
    "AUTHORIZATION_CODE_EXPIRE_SECONDS": 300,
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 90 * 86_400,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "COMPLIANT_BCP_RFC9700_ACCESS_TOKEN_TRANSPORT": True,
    "COMPLIANT_BCP_RFC9700_AUTHZ_RESPONSE_ISS": True,
    "COMPLIANT_BCP_RFC9700_IMPLICIT_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PASSWORD_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PKCE_METHOD": True,
    "COMPLIANT_BCP_RFC9700_TOKEN_STORAGE": True,
}

# So many attempts in so many seconds.
RATE_LIMITS = {
    "sign-ins by address": (10, 300),
    # More than one address can use up, even across the turn of its window.
    "sign-ins by username": (30, 300),
    "sign-ins by known browser": (10, 300),
    "registrations by address": (60, 600),
    "client documents by user": (20, 300),
}

Q_CLUSTER = {
    "name": "voicebooth",
    "orm": "default",
    "broker_class": "speech.worker.broker.WakingBroker",
    # One process holds the models and renders on threads, so that jobs can share a batch.
    "workers": 1,
    "recycle": 0,
    "queue_limit": 1,
    "timeout": 19,
    "retry": 20,
    "ack_failures": True,
    "save_limit": -1,
    "catch_up": False,
    "guard_cycle": 1,
    "log_level": "WARNING",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "system.logs.Formatter", "quotes_errors": LOG_LEVEL == "debug"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "filters": {
        "crashes": {"()": "django.utils.log.CallbackFilter", "callback": lambda record: record.exc_info}
    },
    "loggers": {
        # Django would quote the path of every refused request, and libraries quote URLs at lower levels.
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": ["crashes"]},
        # It would print a traceback for each second that Redis is away. system.redis_wakeups says it in a line.
        "channels_redis": {"level": "CRITICAL"},
        "operations": {"level": LOG_LEVEL.upper()},
        "speech": {"level": LOG_LEVEL.upper()},
    },
}
