"""Everything that the environment decides. docs/configuration.md describes each variable."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import platformdirs
import psutil
from django.http.request import split_domain_port

from config import environment
from config.oauth import *  # noqa: F403

BASE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = environment.folder("DATA_DIR", platformdirs.user_data_path("voicebooth"))
MODELS_DIR = environment.folder("MODELS_DIR", DATA_DIR / "models")
BASE_URL = next(iter(environment.origins("BASE_URL")), "")
ALLOWED_ORIGINS = environment.origins("ALLOWED_ORIGINS")
OPERATOR_API_KEY = environment.text("API_KEY")
INPUT_DIR = environment.folder("INPUT_DIR", DATA_DIR / "input")
AUDIO_URL_ALLOWED_HOSTS = environment.items("AUDIO_URL_ALLOWED_HOSTS", default="*")

ENGINES = ("qwen", "kokoro", "piper", "remote", "whisper")
WORKER_ENGINES = environment.choices("ENGINES", ENGINES) or list(ENGINES)
WORKER_CORES = environment.count("CORES")
MODEL_MEMORY_MB = environment.count("MODEL_MEMORY_MB") or psutil.virtual_memory().total // 2**20 // 4
PRECISION = next(iter(environment.choices("PRECISION", ("auto", "fp32"))), "auto")

DEBUG = False
SECRET_KEY = environment.secret_key(DATA_DIR)
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *(split_domain_port(host)[0] or host for host in environment.items("ALLOWED_HOSTS")),
    *([split_domain_port(urlsplit(BASE_URL).netloc)[0]] if BASE_URL else []),
]
CSRF_TRUSTED_ORIGINS = [BASE_URL] if BASE_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = BASE_URL.startswith("https://")
# Cookies ignore ports, so the usual names would collide with other local Django sites.
SESSION_COOKIE_NAME = "voicebooth_session"
CSRF_COOKIE_NAME = "voicebooth_csrf"
# A voiceover's 200,000 characters, each escaped as a JSON surrogate pair, take 2.4 MB.
DATA_UPLOAD_MAX_MEMORY_SIZE = 3 * 2**20
AUDIO_UPLOAD_MAX_BYTES = 26 * 2**20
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
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
STORAGES = {
    "default": {"BACKEND": "system.storage.DurableStorage", "OPTIONS": {"location": DATA_DIR / "audio"}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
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
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "filters": {
        "crashes": {"()": "django.utils.log.CallbackFilter", "callback": lambda record: record.exc_info}
    },
    # Django would quote the path of every refused request, and a path can hold a link's token.
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "django.request": {"filters": ["crashes"]}},
}
