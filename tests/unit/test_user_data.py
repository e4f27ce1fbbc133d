import base64
import email
import gzip
import random
import uuid
from dataclasses import replace
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText

import pytest
import yaml
from ansible_collections.kubenodes.openstack.plugins.module_utils._guest.user_data import (
    Guest,
    Mount,
    Partition,
    render_user_data,
    validate_guest,
)

NOVA_LIMIT = 65535
KUBELET = Mount("kubelet", "/var/lib/kubelet", "ext4", "3f2a9c1e-7b4d-4e8a-9c55-0d6e1f2a3b4c")
EPHEMERAL = Mount("scratch", "/scratch", "xfs", None)
PARTITION = Partition("/dev/vda", "/dev/vda2", "10GB", "-1", "/var/lib/containerd")
IGNITION = '{"ignition": {"version": "3.4.0"}, "secret": "hunter2"}'


def parse_mime_parts(guest):
    """Render `guest` and return the MIME parts, decoded as cloud-init decodes them."""
    document = base64.b64decode(render_user_data(guest))
    if document.startswith(b"\x1f\x8b"):
        document = gzip.decompress(document)
    return [part for part in email.message_from_string(document.decode()).walk() if not part.is_multipart()]


def decode_payload(part):
    return part.get_payload(decode=True).decode()


def build_random_script(length):
    return "#!/bin/sh\n# " + random.Random(0).randbytes(length).hex()[:length]


def test_empty_guest_renders_no_user_data():
    assert render_user_data(Guest()) == ""
    assert validate_guest(Guest()) == []


@pytest.mark.parametrize("user_data", ["#cloud-config\nhostname: é\n", IGNITION, "anything"])
def test_operator_data_without_mounts_is_unchanged(user_data):
    assert base64.b64decode(render_user_data(Guest(user_data))).decode() == user_data
    assert validate_guest(Guest(user_data)) == []


@pytest.mark.parametrize(
    "user_data",
    [
        "#cloud-config\nruncmd: [a]",
        "\n  #Cloud-Config\n\n\n",
        "#!/bin/sh\necho grüße ☃\n",
        "#!/bin/sh\r\necho\r\n",
        "#!/bin/sh\ncat <<EOF\nMIME-Version: 1.0\nFrom here\n--kubenodes-\nEOF\n",
        "## template: jinja\n#cloud-config\nhostname: {{ v1.region }}\n",
        "#cloud-boothook\n#!/bin/sh\n",
        "#cloud-config-archive\n- content: x\n",
        "#include\nfile:///etc/more\n",
    ],
)
def test_the_operators_data_comes_first_byte_for_byte(user_data):
    guest = Guest(user_data, (KUBELET,))
    operator_part, boot_hook_part = parse_mime_parts(guest)
    assert validate_guest(guest) == []
    assert (operator_part.get_content_type(), decode_payload(operator_part)) == ("text/plain", user_data)
    assert boot_hook_part.get_content_type() == "text/cloud-boothook"


@pytest.mark.parametrize("unixfrom", [False, True])
def test_the_operators_multipart_keeps_its_parts_and_their_headers(unixfrom):
    message = MIMEMultipart(_subparts=[MIMEText("a: é", "cloud-config"), MIMEText("echo", "x-shellscript-per-boot")])
    message.get_payload(0)["Merge-Type"] = "list(prepend)"
    guest = Guest(message.as_string(unixfrom), (KUBELET,))
    config, script, _ = parse_mime_parts(guest)
    assert validate_guest(guest) == []
    assert (decode_payload(config), config["Merge-Type"]) == ("a: é", "list(prepend)")
    assert (decode_payload(script), script.get_content_type()) == ("echo", "text/x-shellscript-per-boot")


def test_blank_user_data_is_omitted():
    assert len(parse_mime_parts(Guest(" \n", (KUBELET,)))) == 1
    assert validate_guest(Guest(" \n", (KUBELET,))) == []


def test_last_part_disables_the_default_ephemeral_mount_with_an_append_merge():
    last_part = parse_mime_parts(Guest("#cloud-config\nmounts: [[a, /b]]", (EPHEMERAL,)))[-1]
    assert yaml.safe_load(decode_payload(last_part)) == {"mounts": [["ephemeral0"]]}
    assert "list(append)" in last_part["Merge-Type"]


def test_critical_dhcp_alone_installs_no_disk_script():
    (script,) = parse_mime_parts(Guest(critical_dhcp_interface="ens3"))
    assert '"ens3": {"dhcp4": true, "critical": true}' in decode_payload(script)


def test_a_volumes_name_never_reaches_the_guest():
    assert render_user_data(Guest(mounts=(replace(KUBELET, name="$(reboot)\n"),))) == render_user_data(
        Guest(mounts=(KUBELET,))
    )


@pytest.mark.parametrize("mounts", [(), (KUBELET,)])
def test_large_data_is_compressed_deterministically(mounts):
    guest = Guest("#!/bin/sh\n" + "echo again\n" * 20000, mounts)
    assert validate_guest(guest) == []
    assert len(render_user_data(guest)) <= NOVA_LIMIT
    assert decode_payload(parse_mime_parts(guest)[0]) == guest.user_data
    assert base64.b64decode(render_user_data(guest))[4:8] == bytes(4), "gzip's time stamp"


def test_ignition_data_is_never_compressed():
    (error,) = validate_guest(Guest(IGNITION + " " * 60000))
    assert "too large" in error


def test_data_that_validates_with_placeholder_ids_fits_with_real_ids():
    placeholders = tuple(Mount(f"v{n}", f"/v{n}", "ext4", "0" * 36) for n in range(20))
    max_valid_length, min_invalid_length = 0, 200000
    while min_invalid_length - max_valid_length > 1:
        middle = (max_valid_length + min_invalid_length) // 2
        if validate_guest(Guest(build_random_script(middle), placeholders)):
            min_invalid_length = middle
        else:
            max_valid_length = middle
    generator = random.Random(1)
    real_mounts = tuple(
        replace(mount, volume_id=str(uuid.UUID(int=generator.getrandbits(128)))) for mount in placeholders
    )
    assert 60000 < len(render_user_data(Guest(build_random_script(max_valid_length), real_mounts))) <= NOVA_LIMIT


@pytest.mark.parametrize(
    ("user_data", "expected_message"),
    [
        (IGNITION, "Ignition"),
        ("password: hunter2\n", "would be ignored"),
        ("#!/bin/sh\nhunter2\n" + build_random_script(200000), "too large"),
    ],
    ids=["ignition", "no header", "large"],
)
def test_invalid_user_data_is_reported_without_its_content(user_data, expected_message):
    (error,) = validate_guest(Guest(user_data, (KUBELET,)))
    assert expected_message in error
    assert "hunter2" not in error


@pytest.mark.parametrize(
    ("path", "expected_message"),
    [
        ("", "absolute"),
        ("data", "absolute"),
        ("/a\nb", "control characters"),
        ("/a\tb", "control characters"),
        ("/a/../etc", "'..'"),
        ("/", "would hide"),
        ("//etc/", "would hide"),
        ("/var/lib", "would hide"),
        ("/run/containerd", "would hide"),
        ("/var/lib/./kubelet/", "also that of volume 'kubelet'"),
    ],
)
def test_invalid_mount_path_is_rejected(path, expected_message):
    (volume_error,) = validate_guest(Guest(mounts=(KUBELET, replace(EPHEMERAL, path=path))))
    (partition_error,) = validate_guest(Guest(mounts=(KUBELET,), partitions=(replace(PARTITION, mount_path=path),)))
    assert expected_message in volume_error and "'scratch'" in volume_error
    assert expected_message in partition_error and "/dev/vda2" in partition_error


@pytest.mark.parametrize("path", ["/var/log", "/var/lib/kubelet/pods", "/usr/local/data", "/mnt", "/running", "/a b'é"])
def test_valid_mount_path_is_accepted(path):
    assert validate_guest(Guest(mounts=(KUBELET, replace(EPHEMERAL, path=path)), partitions=(PARTITION,))) == []


@pytest.mark.parametrize(
    ("guest", "expected_message"),
    [
        (Guest(partitions=(replace(PARTITION, volume_path="vda"),)), "volume_path 'vda'"),
        (Guest(partitions=(replace(PARTITION, partition_path="/dev/vda"),)), "not the disk itself"),
        (Guest(partitions=(replace(PARTITION, partition_end="1GB rm 1"),)), "partition_end"),
        (Guest(partitions=(replace(PARTITION, partition_start=""),)), "partition_start"),
        (Guest(partitions=(PARTITION, replace(PARTITION, mount_path="/b"))), "more than once"),
        (Guest(critical_dhcp_interface="ens3; reboot"), "interface name"),
    ],
)
def test_invalid_setting_is_rejected(guest, expected_message):
    (error,) = validate_guest(guest)
    assert expected_message in error
