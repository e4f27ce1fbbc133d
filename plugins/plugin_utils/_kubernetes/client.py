"""Calls to the Kubernetes API: the only file that imports the Kubernetes client."""

from __future__ import annotations

import json
import ssl
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Any

from ...module_utils._errors import KubenodesError
from ...module_utils._wait import wait_until

# Seconds to connect, and to wait for the response.
REQUEST_TIMEOUT = (5, 30)
# Removing a control plane node resets its open connections.
RETRY_TIMEOUT = 60
Json = dict[str, Any]


@dataclass(frozen=True)
class Response:
    # 0 if no response came.
    status: int
    reason: str = ""
    body: Json = field(default_factory=dict)
    error_body: str = ""

    @property
    def is_transient_failure(self) -> bool:
        return self.status in (0, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS) or self.status >= 500


class KubernetesClient:
    def __init__(self, kubeconfig: str, report_progress: Callable[[str], None]) -> None:
        try:
            from kubernetes import client, config
        except ImportError:
            raise KubenodesError("The Python package kubernetes is missing. Run: pip install kubernetes") from None
        if "\n" in kubeconfig or not Path(kubeconfig).expanduser().is_file():
            raise KubenodesError("openstack_kubeconfig is not the path of a file.")
        configuration = client.Configuration()
        try:
            # The client copies embedded keys into files. They are loaded into memory and deleted at once.
            with tempfile.TemporaryDirectory() as key_directory:
                config.load_kube_config(kubeconfig, None, configuration, False, key_directory)
                ssl_context = _create_ssl_context(configuration)
        except Exception as error:  # Its message may quote the file.
            raise KubenodesError(
                f"openstack_kubeconfig: {kubeconfig} is no usable kubeconfig ({type(error).__name__})."
            ) from None
        configuration.retries = 0
        configuration.ssl_ca_cert = configuration.cert_file = configuration.key_file = None
        api_client = client.ApiClient(configuration)
        api_client.rest_client.pool_manager.connection_pool_kw["ssl_context"] = ssl_context
        self._api = client.CoreV1Api(api_client)
        self._report_progress = report_progress
        self.configured_url: str = configuration.host
        # The API servers to use. The first one that answers stays first.
        self.urls = [self.configured_url]

    def call_api(
        self,
        method: str,
        *arguments: Any,
        accepted_statuses: tuple[int, ...] = (),
        retry_timeout: float = RETRY_TIMEOUT,
        **options: Any,
    ) -> Response:
        """Call a method of CoreV1Api, retrying transient failures. Errors outside `accepted_statuses` raise."""
        response = wait_until(
            lambda: self._send_to_any_server(method, arguments, options),
            lambda response: response.status in accepted_statuses or not response.is_transient_failure,
            retry_timeout,
            lambda _: self._report_progress("waiting for the Kubernetes API"),
            max_interval=1,
        )
        if response.status != HTTPStatus.OK and response.status not in accepted_statuses:
            raise KubenodesError(f"Kubernetes failed to {method.replace('_', ' ')}: {response.reason}")
        return response

    def _send_to_any_server(self, method: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Response:
        for _ in range(len(self.urls)):
            self._api.api_client.configuration.host = self.urls[0]
            response = self._send_request(method, arguments, options)
            if 0 < response.status < HTTPStatus.INTERNAL_SERVER_ERROR:
                break
            self.urls.append(self.urls.pop(0))
        return response

    def _send_request(self, method: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Response:
        from kubernetes.client.exceptions import ApiException
        from urllib3.exceptions import HTTPError

        try:
            reply = getattr(self._api, method)(
                *arguments, _preload_content=False, _request_timeout=REQUEST_TIMEOUT, **options
            )
            return Response(HTTPStatus.OK, body=json.loads(reply.data))
        except ApiException as error:
            return Response(error.status or 0, f"{error.status} {error.reason}", error_body=str(error.body))
        except HTTPError as error:
            return Response(0, str(error))


def _create_ssl_context(configuration: Any) -> ssl.SSLContext:
    from urllib3.util import create_urllib3_context

    context = create_urllib3_context(cert_reqs=ssl.CERT_REQUIRED if configuration.verify_ssl else ssl.CERT_NONE)
    if configuration.ssl_ca_cert:
        context.load_verify_locations(configuration.ssl_ca_cert)
    else:
        context.load_default_certs()
    if configuration.cert_file:
        context.load_cert_chain(configuration.cert_file, configuration.key_file)
    return context
