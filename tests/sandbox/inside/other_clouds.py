"""Emulate a differently configured or older cloud for one project, through the services' own code."""

import functools

TRAIN_VERSIONS = {"nova": "2.79", "cinder": "3.59"}

# (group, option): its value under these knobs, or None for the configured one
COMPUTE_HOST_OPTIONS = {("cinder", "cross_az_attach"): lambda knobs: knobs["cross_az_attach"]}
API_OPTIONS = {
    "nova": {
        **COMPUTE_HOST_OPTIONS,
        ("api", "max_limit"): lambda knobs: knobs["page_size"],
        (None, "reclaim_instance_interval"): lambda knobs: 86400 if knobs["soft_delete"] else None,
    },
    "cinder": {(None, "osapi_max_limit"): lambda knobs: knobs["page_size"]},
    "glance": {(None, "api_limit_max"): lambda knobs: knobs["page_size"]},
    "neutron": {(None, "pagination_max_limit"): lambda knobs: knobs["page_size"] and str(knobs["page_size"])},
    "octavia": {("api_settings", "pagination_max_limit"): lambda knobs: knobs["page_size"]},
}


def install_overrides(service, get_knobs):
    if service in API_OPTIONS:
        override_options(API_OPTIONS[service], get_knobs)
    if service in TRAIN_VERSIONS:
        _cap_microversion(service, get_knobs)
    if service == "neutron":
        _patch_tag_features(get_knobs)


def override_options(options, get_knobs):
    from oslo_config import cfg

    get_configured_value = cfg.ConfigOpts._get

    def get_option(conf, name, group=None, namespace=None):
        override = options.get((getattr(group, "name", group), name))
        value = override(get_knobs()) if override else None
        return get_configured_value(conf, name, group, namespace) if value is None else value

    cfg.ConfigOpts._get = get_option


def _cap_microversion(service, get_knobs):
    if service == "nova":
        from nova.api.openstack import api_version_request as versions
    else:
        from cinder.api.openstack import api_version_request as versions

    get_max_version, train_version = versions.max_api_version, versions.APIVersionRequest(TRAIN_VERSIONS[service])
    versions.max_api_version = lambda: train_version if get_knobs()["train"] else get_max_version()


def _patch_tag_features(get_knobs):
    from neutron.plugins.ml2.extensions.tag_ports_during_bulk_creation import (
        TagPortsDuringBulkCreationExtensionDriver as Driver,
    )
    from neutron.services.tag.tag_plugin import TagPlugin
    from webob.exc import HTTPNotFound

    store_tags, add_tags = Driver.process_create_port, TagPlugin.create_tags

    @functools.wraps(store_tags)
    def store_tags_if_enabled(*args, **kwargs):
        if get_knobs()["tags_on_create"]:
            store_tags(*args, **kwargs)

    @functools.wraps(add_tags)
    def add_tags_unless_train(*args, **kwargs):
        if get_knobs()["train"]:
            raise HTTPNotFound("not supported")
        return add_tags(*args, **kwargs)

    Driver.process_create_port, TagPlugin.create_tags = store_tags_if_enabled, add_tags_unless_train
