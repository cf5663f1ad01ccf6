"""Debian roots for the rig: a bootable x86-64 one, and bare arm64 ones for user-mode QEMU."""

import shutil
import subprocess
from pathlib import Path

# What Raspberry Pi OS Lite has of its own, the kernel's Wacom tool, a hub, a TPM's libraries,
# ALSA, and all but one of the kiosk's system packages: `LEFT_OUT` has to come from the bundle.
GUEST_PACKAGES = (
    "systemd-sysv,udev,dbus,kmod,linux-image-amd64,initramfs-tools,zstd,e2fsprogs,procps,python3,"
    "sudo,iproute2,inputattach,postgresql,libdrm2,libgbm1,libegl1,libgles2,libgl1-mesa-dri,"
    "tpm2-tools,alsa-utils"
)
LEFT_OUT = "libopengl0"
_ARM_PACKAGES = (
    "base-files,base-passwd,dash,coreutils,findutils,libc-bin,passwd,systemd,udev,python3,"
    "login,tzdata,libstdc++6,libgcc-s1,zlib1g"
)
SUITES = {"3.11": "bookworm", "3.13": "trixie"}

_MODULES = "virtio_pci\nvirtio_blk\next4\ncrc32c_generic\n"
_FSTAB = "/dev/vda / ext4 defaults,noatime 0 0\n"
_AGENT_UNIT = """[Unit]
DefaultDependencies=no
After=systemd-modules-load.service
Before=shutdown.target
Conflicts=shutdown.target
[Service]
ExecStart=/usr/bin/python3 -B /usr/local/lib/rig-agent.py
Restart=always
[Install]
WantedBy=sysinit.target
"""


def sh(*command, **options):
    return subprocess.run([str(part) for part in command], check=True, **options)


def build_guest_root(root, python):
    shutil.rmtree(root, ignore_errors=True)
    conf = '"$1/etc/initramfs-tools"'
    sh(
        "mmdebstrap",
        "--variant=apt",
        f"--include={GUEST_PACKAGES}",
        "--dpkgopt=force-unsafe-io",
        "--dpkgopt=path-exclude=/usr/share/doc/*",
        f"--setup-hook=mkdir -p {conf}/conf.d && echo MODULES=list > {conf}/conf.d/small",
        f"--customize-hook=printf '{_MODULES}' >> {conf}/modules",
        '--customize-hook=chroot "$1" update-initramfs -u',
        f'--customize-hook=chroot "$1" sh -c "cd /opt && apt-get download {LEFT_OUT}"',
        SUITES[python],
        root,
    )


def make_guest_disk(root, disk):
    (root / "etc/fstab").write_text(_FSTAB)
    (root / "etc/hostname").write_text("rig\n")
    (root / "etc/modules-load.d/rig.conf").write_text("virtio_console\n")
    shutil.copy(Path(__file__).with_name("guest") / "agent.py", root / "usr/local/lib/rig-agent.py")
    (root / "etc/systemd/system/rig-agent.service").write_text(_AGENT_UNIT)
    sh("systemctl", "--root", root, "--quiet", "enable", "rig-agent.service")
    sh("systemctl", "--root", root, "--quiet", "disable", "postgresql.service")
    sh("systemctl", "--root", root, "--quiet", "mask", "serial-getty@ttyS0.service")
    make_disk(disk, "5G", "-d", root)


def make_disk(disk, size, *options):
    disk.unlink(missing_ok=True)
    # Left to the guest, the lazy part would write to the disk while we count an idle kiosk's.
    eager = "lazy_itable_init=0,lazy_journal_init=0"
    sh("mke2fs", "-q", "-t", "ext4", "-E", eager, *options, disk, size, stdout=subprocess.DEVNULL)


def build_arm_root(root, python):
    shutil.rmtree(root, ignore_errors=True)
    sh(
        "mmdebstrap",
        "--variant=extract",
        "--arch=arm64",
        "--skip=check/qemu",
        f"--include={_ARM_PACKAGES}",
        SUITES[python],
        root,
    )
    # What the packages' own scripts would have done.
    for name in ("passwd", "group"):
        shutil.copy(root / f"usr/share/base-passwd/{name}.master", root / "etc" / name)
    with (root / "etc/group").open("a") as file:
        file.write("input:*:101:\nrender:*:102:\n")
    for folder in ("usr/local/bin", "opt"):
        (root / folder).mkdir(parents=True, exist_ok=True)
