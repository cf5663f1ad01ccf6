import os

import pytest

from models.formats.atomic import write_atomically


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="needs root")
def test_root_follows_its_own_link_but_not_one_planted_by_another_user(tmp_path):
    roots_file, link = tmp_path / "passwd", tmp_path / "settings.toml"
    link.symlink_to(roots_file)
    write_atomically(link, b"root's")
    os.lchown(link, 12345, 12345)
    with pytest.raises(PermissionError, match="another user's link"):
        write_atomically(link, b"planted")
    assert roots_file.read_bytes() == b"root's"
