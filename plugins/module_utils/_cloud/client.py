"""The OpenStack HTTP client, with pagination and error translation. The only file that uses openstacksdk."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qsl, quote, urlsplit

from .._errors import CloudError, KubenodesError, format_names
from .._marks import Mark
from .guard import DeletionGuard
from .retry import MAX_ATTEMPTS, TRANSIENT_STATUS_CODES, call_with_retries, ignore_not_found

try:
    import openstack.config.loader
    import openstack.connection
    import openstack.exceptions
    import yaml
    from keystoneauth1 import exceptions as keystone_errors
    from keystoneauth1.session import TCPKeepAliveAdapter
except ImportError as error:
    MISSING_PACKAGE = error.name
else:
    MISSING_PACKAGE = None

T = TypeVar("T")
Json = dict[str, Any]
API_TIMEOUT = 120
MAX_CONNECTIONS = 128
TOKEN_HINT = "A fixed token cannot be renewed once it expires. A password or an application credential can."
SDK_OPTION_NAMES = {"validate_certs": "verify", "ca_cert": "cacert", "client_cert": "cert", "client_key": "key"}
CONNECTION_OPTIONS = ("cloud", "auth", "auth_type", "region_name", "interface", "api_timeout", *SDK_OPTION_NAMES)


@dataclass(frozen=True)
class Api:
    title: str
    service_type: str
    # Train's maximum. It has all required features, and pinning it keeps the response format of newer clouds the same.
    microversion: tuple[int, int] | None = None
    min_microversion: tuple[int, int] = (0, 0)


NOVA = Api("Nova", "compute", (2, 79), min_microversion=(2, 64))
CINDER = Api("Cinder", "block-storage", (3, 59), min_microversion=(3, 42))
NEUTRON = Api("Neutron", "network")
GLANCE = Api("Glance", "image")
OCTAVIA = Api("Octavia", "load-balancer")
KEYSTONE = Api("Keystone", "identity")


@dataclass(frozen=True)
class Endpoint:
    """How a client finds and trusts the cloud."""

    auth_url: str
    region: str
    ca_file: str


class Cloud:
    """An authenticated connection to one project, scoped to one cluster. Thread-safe."""

    def __init__(self, options: Mapping[str, Any], cluster: str) -> None:
        if MISSING_PACKAGE:
            raise KubenodesError(
                f"The Python package {MISSING_PACKAGE} is missing. Run: pip install 'openstacksdk>=4.27'"
            )
        self.cluster = cluster
        self.mark = Mark.from_names(cluster)
        self.clock_offset = 0.0
        self.deletion_guard = DeletionGuard()
        self._is_recording = False
        self._recorded_responses: dict[str, Json] = {}
        self._proxies: dict[Api, tuple[Any, tuple[int, int]]] = {}
        self._discovery_locks = {api: threading.Lock() for api in (NOVA, CINDER, NEUTRON, GLANCE, OCTAVIA, KEYSTONE)}
        try:
            self._region = _load_region_config(options)
            self._session = self._region.get_session()
        except (openstack.exceptions.SDKException, keystone_errors.ClientException, TypeError) as error:
            raise KubenodesError(
                f"Cannot load the cloud configuration: {error}. Name an entry of clouds.yaml in `cloud`"
                " (`openstack_cloud` for roles) or OS_CLOUD, or set the OS_* variables."
            ) from None
        except yaml.YAMLError as error:
            # Report only the position, because the parser's message can contain a password.
            position = getattr(error, "problem_mark", None)
            location = f"Line {position.line + 1} of {position.name}" if position else "clouds.yaml"
            raise KubenodesError(f"{location} is not valid YAML. A password may need quotes.") from None
        for scheme in ("http://", "https://"):
            self._session.session.mount(scheme, TCPKeepAliveAdapter(pool_maxsize=MAX_CONNECTIONS))
        self.project_id: str = call_with_retries(lambda: _translate_errors("Keystone", self._session.get_project_id))

    def describe_target(self) -> str:
        """Return the cloud, region and project, for the heading of a plan."""
        auth_ref = getattr(self._session.auth, "auth_ref", None)
        auth_url = self._region.get_auth_args().get("auth_url", "")
        is_named = self._region.name not in ("envvars", "defaults", "", None)
        cloud_name = self._region.name if is_named else urlsplit(auth_url).hostname
        project = f"{auth_ref.project_name} ({self.project_id})" if auth_ref else self.project_id
        return f"cloud {cloud_name}, region {self._region.region_name or 'default'}, project {project}"

    @property
    def endpoint(self) -> Endpoint:
        ca_file = self._session.verify if isinstance(self._session.verify, str) else ""
        catalog = getattr(getattr(self._session.auth, "auth_ref", None), "service_catalog", None)
        compute_endpoint = catalog and next(iter(catalog.get_endpoints_data("compute").get("compute", ())), None)
        return Endpoint(
            self._region.get_auth_args().get("auth_url", ""),
            self._region.region_name or (compute_endpoint.region_name if compute_endpoint else ""),
            ca_file and str(Path(ca_file).absolute()),
        )

    @property
    def user_id(self) -> str:
        return str(_translate_errors("Keystone", self._session.get_user_id))

    @property
    def can_manage_credentials(self) -> bool:
        """Keystone forbids that to a restricted application credential."""
        token = _translate_errors("Keystone", lambda: self._session.auth.get_access(self._session))
        return not token._data["token"].get("application_credential", {}).get("restricted")

    def has_service(self, api: Api) -> bool:
        def is_in_catalog() -> bool:
            return bool(self._region.get_endpoint(api.service_type) or self._find_catalog_url(api))

        return call_with_retries(lambda: _translate_errors("Keystone", is_in_catalog))

    def get_max_microversion(self, api: Api) -> tuple[int, int]:
        return self._get_proxy(api)[1]

    def send_request(self, api: Api, method: str, path: str, body: Any = None, **options: Any) -> Json:
        """Send a request exactly once, regardless of the retry settings of the SDK and clouds.yaml."""
        if method != "GET":
            self._recorded_responses.clear()
        proxy, max_microversion = self._get_proxy(api)
        if api.microversion:
            options.setdefault("microversion", format_microversion(min(api.microversion, max_microversion)))
        options |= {"connect_retries": 0, "status_code_retries": 0, "skip_cache": True, "raise_exc": False}
        response = _translate_errors(api.title, lambda: proxy.request(path, method, json=body, log=False, **options))
        if date := parsedate_tz(response.headers.get("Date")):
            self.clock_offset = mktime_tz(date) - time.time()
        content_type = response.headers.get("Content-Type", "")
        is_json = "json" in content_type
        if not is_json and _is_proxy_response(api, method, response):
            raise CloudError(
                f"{method} {path}: expected JSON from {api.title}, got HTTP {response.status_code} with Content-Type"
                f" {content_type or 'unset'}, probably from a proxy.",
                502,
            )
        if response.status_code >= 400:
            raise _build_http_error(api.title, response)
        return _translate_errors(api.title, response.json) if is_json and response.content else {}

    def call_api(self, api: Api, method: str, path: str, body: Any = None, **options: Any) -> Json:
        """Send an idempotent request, retrying transient errors."""
        key = repr((api.title, method, path, options))
        if self._is_recording or (response := self._recorded_responses.pop(key, None)) is None:
            response = call_with_retries(lambda: self.send_request(api, method, path, body, **options))
        if self._is_recording and method == "GET":
            self._recorded_responses[key] = response
        return response

    @contextmanager
    def record_reads(self) -> Iterator[None]:
        """Keep the responses to GET requests for a forked process. Each answers one later request, until a write."""
        self._is_recording, self._recorded_responses = True, {}
        try:
            yield
        finally:
            self._is_recording = False
            # Two processes must not share a connection. The token and the discovered versions stay.
            self._session.session.close()

    def get_json(self, api: Api, path: str, key: str, **params: Any) -> Any:
        response = self.call_api(api, "GET", path, params=params)
        if key not in response:
            raise CloudError(f"GET {path}: the response from {api.title} has no key {key!r}.")
        return response[key]

    def find_json(self, api: Api, path: str, key: str) -> Any:
        """Like `get_json`, but return None on HTTP 404."""
        return ignore_not_found(lambda: self.get_json(api, path, key))

    def delete_resource(self, api: Api, collection_path: str, resource_id: str, **options: Any) -> None:
        """Delete a resource, provided that `deletion_guard` allows it. One that does not exist counts as deleted."""
        self.deletion_guard.require_allowed([resource_id])
        self.remove_entry(api, f"{collection_path}/{quote(resource_id, safe='')}", **options)

    def remove_entry(self, api: Api, path: str, **options: Any) -> None:
        """Remove a tag, a metadata key or an attachment. For resources, use `delete_resource`."""
        ignore_not_found(lambda: self.call_api(api, "DELETE", path, **options))

    def list_items(self, api: Api, path: str, key: str, /, **params: Any) -> list[Json]:
        """Return the items of all pages. Restart if the item used as the pagination marker is deleted concurrently."""
        items: list[Json] = []
        marker: dict[str, str] = {}
        restart_count = 0
        while True:
            try:
                page = self.call_api(api, "GET", path, params=params | marker)
            except CloudError as error:
                if not marker or error.status not in (400, 404) or restart_count == MAX_ATTEMPTS:
                    raise
                items, marker, restart_count = [], {}, restart_count + 1
                continue
            if key not in page:
                raise CloudError(f"GET {path}: the response from {api.title} has no key {key!r}.")
            items += page[key]
            marker = _parse_next_marker(page)
            if not marker:
                return items

    def _find_catalog_url(self, api: Api) -> str | None:
        try:
            url: str | None = self._region.get_endpoint_from_catalog(api.service_type)
        except keystone_errors.EndpointNotFound:
            return None
        return url

    def _get_proxy(self, api: Api) -> tuple[Any, tuple[int, int]]:
        with self._discovery_locks[api]:
            if api not in self._proxies:
                if not self.has_service(api):
                    raise KubenodesError(self._format_missing_service(api))
                self._check_configured_version(api)
                self._proxies[api] = call_with_retries(
                    lambda: _translate_errors(api.title, lambda: self._discover_api(api))
                )
            return self._proxies[api]

    def _format_missing_service(self, api: Api) -> str:
        catalog = self._session.auth.get_access(self._session).service_catalog.catalog or ()
        regions = {endpoint.get("region_id") or "" for service in catalog for endpoint in service["endpoints"]}
        return (
            f"The service catalog has no endpoint for {api.title} ({api.service_type}) in region_name"
            f" {self._region.region_name!r}. Its regions: {format_names(filter(None, regions))}."
        )

    def _check_configured_version(self, api: Api) -> None:
        """The SDK reports a version that the cloud lacks like a service that is down, which would be retried."""
        version = self._region.get_api_version(api.service_type)
        if version and api.microversion and str(version).partition(".")[0] != str(api.microversion[0]):
            raise KubenodesError(
                f"The cloud's configuration asks for version {version} of {api.title}, but version"
                f" {api.microversion[0]} is required. Remove its *_api_version, or OS_*_API_VERSION."
            )

    def _discover_api(self, api: Api) -> tuple[Any, tuple[int, int]]:
        # A Connection caches a failed discovery, so each attempt creates a new one. All share the session.
        proxy = getattr(openstack.connection.Connection(config=self._region), api.service_type.replace("-", "_"))
        if api in (NEUTRON, OCTAVIA):  # they have one API version, so the SDK skips discovery
            return proxy, (0, 0)
        endpoint = proxy.get_endpoint_data()
        if not (endpoint and (endpoint.max_microversion if api.microversion else endpoint.api_version)):
            raise CloudError(f"Version discovery for {api.title} returned no API version.")
        max_microversion = endpoint.max_microversion or (0, 0)
        if max_microversion < api.min_microversion:
            raise KubenodesError(
                f"{api.title} supports microversions up to {format_microversion(max_microversion)}, but"
                f" {format_microversion(api.min_microversion)} or later is required."
            )
        return proxy, max_microversion


def format_microversion(version: tuple[int, int]) -> str:
    return f"{version[0]}.{version[1]}"


def omit_empty(values: Mapping[str, Any]) -> Json:
    return {key: value for key, value in values.items() if value}


def _load_region_config(options: Mapping[str, Any]) -> Any:
    arguments = {
        SDK_OPTION_NAMES.get(name, name): options[name] for name in CONNECTION_OPTIONS if options.get(name) is not None
    }
    is_inline = isinstance(arguments.get("cloud"), Mapping)
    if is_inline:
        arguments = {**arguments.pop("cloud"), **arguments}
    # Explicit, complete credentials must not be merged with those of a cloud selected by the environment.
    use_environment = not is_inline and ("cloud" in arguments or "auth_url" not in arguments.get("auth", {}))
    loader = openstack.config.OpenStackConfig(
        app_name="kubenodes",
        load_yaml_config=use_environment,
        load_envvars=use_environment,
        config_files=_list_config_paths("clouds"),
        secure_files=_list_config_paths("secure"),
        vendor_files=_list_config_paths("clouds-public"),
    )
    region = loader.get_one(**arguments)
    region.config["api_timeout"] = region.config.get("api_timeout") or API_TIMEOUT
    return region


def _list_config_paths(stem: str) -> list[str]:
    """Return the SDK's search path for `stem`, with the current working directory instead of that at import time."""
    sdk = openstack.config.loader
    directories = [Path.cwd(), *map(Path, sdk.CONFIG_SEARCH_PATH[1:])]
    return [
        str(directory / f"{stem}{suffix}")
        for directory in directories
        for suffix in (*sdk.YAML_SUFFIXES, *sdk.JSON_SUFFIXES)
    ]


def _translate_errors(service_name: str, request: Callable[[], T]) -> T:
    try:
        return request()
    except keystone_errors.SSLError as error:
        raise KubenodesError(f"{error}. For a private CA, set `cacert` in clouds.yaml or `ca_cert`.") from None
    except keystone_errors.HttpError as error:
        # Only authentication raises these. Its HTTP 404 must not be treated as a missing resource.
        if error.http_status not in TRANSIENT_STATUS_CODES:
            hint = f" {TOKEN_HINT}" if error.http_status == 401 or "token" in error.message.lower() else ""
            raise KubenodesError(f"Keystone rejected the credentials: {error}{hint}") from None
        raise _build_http_error("Keystone", error.response) from None
    except (keystone_errors.ConnectionError, keystone_errors.DiscoveryFailure, ValueError) as error:
        raise CloudError(f"No valid response from {service_name}: {error}") from None
    except (keystone_errors.ClientException, openstack.exceptions.SDKException) as error:
        raise CloudError(f"Cannot use {service_name}: {error}") from None
    except OSError as error:  # a certificate or key file that does not exist
        raise KubenodesError(f"Cannot use {service_name}: {error}") from None


def _is_proxy_response(api: Api, method: str, response: Any) -> bool:
    """Whether a non-JSON `response` is a proxy's HTTP 404 or maintenance page, as sent while a service restarts."""
    if response.status_code == 404:
        # Glance's own HTTP 404 is plain text, as is that of the other services for an unknown path.
        return api != GLANCE and "resource could not be found" not in response.text
    return response.status_code == 200 and method in ("GET", "POST") and bool(response.content)


def _build_http_error(service_name: str, response: Any) -> CloudError:
    try:
        body = response.json()
        reason = body.get("faultstring") or next(part["message"] for part in body.values() if "message" in part)
    except (ValueError, AttributeError, TypeError, StopIteration):
        reason = response.reason
    message = f"{service_name} returned HTTP {response.status_code}: {str(reason)[:600]}"
    return CloudError(message, response.status_code, _parse_retry_after(response.headers))


def _parse_retry_after(headers: Mapping[str, str]) -> float:
    """Return Retry-After in seconds. The header holds seconds, or a date that is compared with the Date header."""
    header = headers.get("Retry-After", "").strip()
    if retry_date := parsedate_tz(header):
        response_date = parsedate_tz(headers.get("Date", ""))
        return max(0, mktime_tz(retry_date) - (mktime_tz(response_date) if response_date else time.time()))
    return int(header) if header.isdecimal() else 0


def _parse_next_marker(page: Json) -> dict[str, str]:
    """Return only the marker of the next link, because behind a proxy the link's host is often wrong."""
    links = [link for key, value in page.items() if key.endswith("_links") for link in value]
    url = page.get("next") or next((link["href"] for link in links if link["rel"] == "next"), "")
    return {key: value for key, value in parse_qsl(urlsplit(url).query) if key == "marker"}
