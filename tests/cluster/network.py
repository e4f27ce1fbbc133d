"""The network of the current namespace: the guests' bridge, and a router that translates floating IPs."""

import subprocess

SUBNET = "10.0.0.0/24"
GATEWAY = "10.0.0.1"
BRIDGE = "guests"

RULES = """\
flush ruleset
table ip router {{
  chain from_guests {{ type nat hook prerouting priority dstnat; {translations} }}
  chain from_operator {{ type nat hook output priority -100; {translations} }}
  chain to_guests {{ type nat hook postrouting priority srcnat; ct status dnat masquerade; }}
  chain operator_filter {{
    type filter hook output priority filter;
    ct direction original ct original ip daddr {subnet} meta l4proto tcp reject with tcp reset
  }}
}}
"""


def create_bridge():
    """Refuse any namespace but an empty one, so that no packet for a sandbox address can leave this machine."""
    links = subprocess.check_output(["ip", "-brief", "link", "show", "up"], text=True).splitlines()
    assert [line.split()[0] for line in links] == ["lo"], f"Expected a namespace with only lo, found {links}."
    # The default route leads floating IPs to the bridge, which has only guests.
    _run_ip(f"link add {BRIDGE} up type bridge", f"link set {BRIDGE} address 02:00:00:00:00:01")
    _run_ip(f"address add {GATEWAY}/24 dev {BRIDGE}", f"route add default dev {BRIDGE}")
    subprocess.run(["sysctl", "--quiet", "net.ipv4.ip_forward=1"], check=True)
    set_floating_ips({})


def create_tap(name, owner_uid):
    _run_ip(f"tuntap add {name} mode tap user {owner_uid}", f"link set {name} master {BRIDGE} up")


def delete_tap(name):
    _run_ip(f"link delete {name}")


def set_floating_ips(fixed_by_floating):
    """The operator reaches floating IPs only, so a host without one needs the jump host."""
    translations = "".join(f"ip daddr {floating} dnat to {fixed}; " for floating, fixed in fixed_by_floating.items())
    subprocess.run(
        ["nft", "-f", "-"], input=RULES.format(translations=translations, subnet=SUBNET), text=True, check=True
    )


def _run_ip(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands) + "\n", text=True, check=True)
