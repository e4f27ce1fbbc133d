"""Make the catalog, version documents and extension list agree with a project's knobs."""

import json
import re

from ..layout import GATEWAY_URL, TLS_URL
from .other_clouds import TRAIN_VERSIONS


def get_hidden_extensions(knobs):
    hidden = set(knobs["hidden_extensions"])
    if not knobs["tags_on_create"]:
        hidden.add("tag-ports-during-bulk-creation")
    if knobs["train"]:
        hidden.add("tag-creation")
    return hidden


def adjust_uri(service, uri, knobs):
    """Rewrite the `uri` of a hidden extension, so that Neutron responds as for an unknown extension."""
    match = re.match(r"/v2.0/extensions/([\w-]+)", uri)
    if service == "neutron" and match and match[1] in get_hidden_extensions(knobs):
        return f"{match[0]}-absent"
    return uri


def adjust_reply(service, uri, body, knobs, is_tls):
    path = uri.partition("?")[0].rstrip("/").removesuffix(".json")
    if not body.startswith(b"{"):
        return body
    if service == "keystone" and path in ("/v3/auth/tokens", "/v3/auth/catalog"):
        return _adjust_catalog(body, knobs, is_tls)
    if service == "neutron" and path == "/v2.0/extensions":
        extensions = json.loads(body)["extensions"]
        hidden = get_hidden_extensions(knobs)
        return _encode_json({"extensions": [extension for extension in extensions if extension["alias"] not in hidden]})
    if service in TRAIN_VERSIONS and knobs["train"] and path in ("", "/v2.1", "/v3"):
        return re.sub(rb'"version": "\d+\.\d+"', f'"version": "{TRAIN_VERSIONS[service]}"'.encode(), body)
    return body


def _adjust_catalog(body, knobs, is_tls):
    document = json.loads(body)
    catalog = document.get("token", document).get("catalog", [])
    if not knobs["octavia"]:
        catalog[:] = [service for service in catalog if service["type"] != "load-balancer"]
    for service in catalog:
        # A client that could see the internal endpoints could bypass the log and the faults.
        service["endpoints"] = [endpoint for endpoint in service["endpoints"] if endpoint["interface"] == "public"]
    body = _encode_json(document)
    return body.replace(GATEWAY_URL.encode(), TLS_URL.encode()) if is_tls else body


def _encode_json(document):
    return json.dumps(document).encode()
