"""Container images, laid out so that a static HTTP server is a registry."""

import hashlib
import io
import json
import re
import subprocess
import tarfile

from .downloads import KUBE_VERSION, install_kubernetes

MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json"
TAG = "test"
NGINX_SCRIPT = """\
#!/bin/sh
exec /usr/sbin/nginx -g 'daemon off; user root; load_module /usr/lib/nginx/modules/ngx_stream_module.so;'
"""
DIRECTORIES = ("etc", "run", "tmp", "usr/bin", "usr/sbin", "usr/lib", "usr/lib64", "var/lib/nginx", "var/log/nginx")
SYMLINKS = {
    **{name: f"usr/{name}" for name in ("bin", "sbin", "lib", "lib64")},
    **{f"usr/bin/{name}": "busybox" for name in ("sh", "sleep", "httpd", "wget")},
    **{
        f"usr/sbin/{name}{suffix}": "xtables-legacy-multi"
        for name in ("iptables", "ip6tables")
        for suffix in ("", "-save", "-restore")
    },
}


def write_images(rootfs, output_directory):
    extensions = [f"/{path.relative_to(rootfs)}" for path in rootfs.glob("usr/lib/*/xtables/lib[ix]*.so")]
    programs = ["/usr/bin/busybox", "/usr/sbin/xtables-legacy-multi", "/usr/sbin/ipset", "/usr/sbin/nginx"]
    programs += ["/usr/lib/nginx/modules/ngx_stream_module.so", *extensions]
    files = {path: (rootfs / path[1:]).read_bytes() for path in programs} | _read_libraries(rootfs, programs[1:])
    files |= {"/etc/passwd": b"root:x:0:0::/:/bin/sh\n", "/etc/group": b"root:x:0:\n", "/nginx": NGINX_SCRIPT.encode()}
    base_layer = _pack_layer(files, DIRECTORIES, SYMLINKS)
    _write_image(output_directory, "pause", TAG, [base_layer], ["sleep", "2147483647"])
    _write_image(output_directory, "library/nginx", TAG, [base_layer], ["/nginx"])
    for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"):
        layer = _pack_layer({f"/usr/local/bin/{name}": (install_kubernetes() / name).read_bytes()})
        _write_image(output_directory, name, f"v{KUBE_VERSION}", [base_layer, layer], [name])


def _read_libraries(rootfs, programs):
    listing = subprocess.run(["chroot", rootfs, "ldd", *programs], check=True, capture_output=True, text=True).stdout
    paths = set(re.findall(r"(/\S+) \(0x", listing))
    return {
        f"/usr{path.removeprefix('/usr')}": subprocess.check_output(["chroot", rootfs, "cat", path]) for path in paths
    }


def _pack_layer(files, directories=(), symlinks=None):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name in directories:
            archive.addfile(_create_member(name, type=tarfile.DIRTYPE))
        for name, target in (symlinks or {}).items():
            archive.addfile(_create_member(name, type=tarfile.SYMTYPE, linkname=target))
        for name, content in files.items():
            archive.addfile(_create_member(name[1:], size=len(content)), io.BytesIO(content))
    return buffer.getvalue()


def _create_member(name, **attributes):
    member = tarfile.TarInfo(name).replace(mode=0o755)
    for attribute, value in attributes.items():
        setattr(member, attribute, value)
    return member


def _write_image(output_directory, name, tag, layers, command):
    def write_blob(kind, content, media_type):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        path = output_directory / "v2" / name / kind / digest
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return {"mediaType": media_type, "digest": digest, "size": len(content)}

    descriptors = [write_blob("blobs", layer, "application/vnd.oci.image.layer.v1.tar") for layer in layers]
    configuration = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Env": ["PATH=/usr/local/bin:/usr/sbin:/usr/bin"], "Cmd": command},
        "rootfs": {"type": "layers", "diff_ids": [descriptor["digest"] for descriptor in descriptors]},
    }
    config = write_blob("blobs", json.dumps(configuration).encode(), "application/vnd.oci.image.config.v1+json")
    manifest = json.dumps({"schemaVersion": 2, "mediaType": MANIFEST_TYPE, "config": config, "layers": descriptors})
    write_blob("manifests", manifest.encode(), MANIFEST_TYPE)
    (output_directory / "v2" / name / "manifests" / tag).write_text(manifest)
