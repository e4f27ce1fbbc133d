"""A storage array that stores nothing."""

import time

from cinder import exception
from cinder.volume import driver
from cinder.volume.flows.manager.create_volume import CreateVolumeFromSpecTask
from cinder.volume.manager import VolumeManager

from . import knobs


def do_nothing(*_args, **_kwargs):
    return None


def copy_image(task, context, volume, *_image):
    return task.driver.clone_image(context, volume)[0]


# Where Cinder copies bytes itself (images onto encrypted volumes, migrations), it needs root and real disks.
CreateVolumeFromSpecTask._create_from_image_cache_or_download = copy_image
VolumeManager._copy_volume_data = do_nothing


class Storage(driver.VolumeDriver):
    VERSION = "1"
    check_for_setup_error = delete_volume = extend_volume = create_snapshot = delete_snapshot = do_nothing
    ensure_export = create_export = remove_export = terminate_connection = do_nothing

    def create_volume(self, volume):
        if knobs.is_match(knobs.read_knobs(volume.project_id)["fail_volume"], volume.display_name):
            raise exception.VolumeBackendAPIException(data="the array refused")

    def create_volume_from_snapshot(self, volume, snapshot):
        self.create_volume(volume)

    def create_cloned_volume(self, volume, source):
        self.create_volume(volume)

    def clone_image(self, context, volume, *_image):
        self.create_volume(volume)
        time.sleep(knobs.read_knobs(volume.project_id)["image_copy_s"])
        return None, True

    def retype(self, *_args):
        return True, None

    def initialize_connection(self, volume, connector):
        return {"driver_volume_type": "fake", "data": {}}

    def get_volume_stats(self, refresh=False):
        return {
            "volume_backend_name": self.configuration.safe_get("volume_backend_name"),
            "vendor_name": "sandbox",
            "driver_version": self.VERSION,
            "storage_protocol": "iSCSI",
            "total_capacity_gb": 10_000_000,
            "free_capacity_gb": 10_000_000,
            "reserved_percentage": 0,
        }
