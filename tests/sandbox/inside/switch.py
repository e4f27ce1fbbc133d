"""A switch that binds every port and carries no traffic."""

from neutron.services.trunk.drivers.base import DriverBase
from neutron_lib.plugins.ml2 import api


class Trunks(DriverBase):
    """Like Open vSwitch's driver, it adds and removes a trunk only while the port is unbound."""

    is_loaded = True


class Switch(api.MechanismDriver):
    connectivity = "l2"

    def initialize(self):
        self.trunks = Trunks("sandbox", ("ovs",), ("vlan",))

    def bind_port(self, context):
        segment = context.segments_to_bind[0][api.ID]
        context.set_binding(segment, "ovs", {"port_filter": True}, status="ACTIVE")
