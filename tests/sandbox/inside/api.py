"""Load one service's stock WSGI application for gunicorn."""

import gc
import importlib
import sys
import threading

from ..layout import APIS
from . import knobs, other_clouds

request_state = threading.local()


def get_request_knobs():
    return getattr(request_state, "knobs", knobs.DEFAULTS)


def load_application(service, config_file):
    # The other services find their file through OS_*_CONFIG_DIR.
    sys.argv[1:] = ["--config-file", config_file] if service in ("cinder", "keystone", "octavia") else []
    application = importlib.import_module(APIS[service].wsgi_module).application
    # token_cache imports keystonemiddleware, so it is imported only after the service.
    from . import token_cache

    token_cache.install_cache()
    other_clouds.install_overrides(service, get_request_knobs)
    if service == "neutron":
        from neutron import policy

        # The first request would load the rules without a lock, and a concurrent one would see no shared network.
        policy.init()
    gc.freeze()

    def handle_request(environ, start_response):
        # Only the gateway sets this header, so read-back and calls between services see the stock cloud.
        project_id = environ.get("HTTP_X_SANDBOX_PROJECT")
        request_state.knobs = knobs.read_knobs(project_id) if project_id else knobs.DEFAULTS
        return application(environ, start_response)

    return handle_request
