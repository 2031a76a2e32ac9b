"""Settings of a plain django-oscar shop. This folder runs in django-oscar's own environment."""

import os

import oscar
from oscar.defaults import *  # noqa: F403

DEBUG, SECRET_KEY, SITE_ID = True, "only-for-this-check", 1
ROOT_URLCONF, STATIC_URL, MEDIA_URL = "connection", "/static/", "/media/"
MEDIA_ROOT = os.environ["SHOP_DATA"]
LANGUAGE_CODE, TIME_ZONE = "zh-hant", "Asia/Taipei"
OSCAR_DEFAULT_CURRENCY, OSCAR_ALLOW_ANON_CHECKOUT = "TWD", True
INSTALLED_APPS = [*oscar.INSTALLED_APPS, "sorl.thumbnail"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{MEDIA_ROOT}/shop.db"}}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
AUTHENTICATION_BACKENDS = ["oscar.apps.customer.auth_backends.EmailBackend"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # Quick, for 600 members.
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "oscar.apps.basket.middleware.BasketMiddleware",
]
processors = [
    "django.template.context_processors.request",
    "django.template.context_processors.i18n",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
    "oscar.apps.checkout.context_processors.checkout",
    "oscar.core.context_processors.metadata",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [f"{os.environ['PYTHONPATH']}/templates"],
        "APP_DIRS": True,
        "OPTIONS": {"builtins": ["connection"], "context_processors": processors},
    }
]
