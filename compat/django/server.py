"""A small shop in Django REST Framework, written with no thought for a cache. Usage: server.py PORT FOLDER"""
import os
import sys

from django.core.management import call_command
from django.core.servers import basehttp
from django.core.wsgi import get_wsgi_application

port, folder = sys.argv[1:]
os.environ.update(DJANGO_SETTINGS_MODULE="shop.settings", SHOP_FOLDER=folder)

application = get_wsgi_application()
call_command("migrate", run_syncdb=True, verbosity=0)

# Otherwise each response on a reused connection waits 40 ms for an acknowledgement.
basehttp.WSGIRequestHandler.disable_nagle_algorithm = True
basehttp.run("127.0.0.1", int(port), application, threading=True)
