"""The public plants: downloading from a server on loopback, and the real scans."""

import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import numpy as np
import pytest

from growfields.datasets import public
from growfields.io.series import list_plants, read_series
from growfields.prepare.clean import clean
from growfields.scans import GrowFieldsError, Scan, ScanError

ROWS = b"1 2 3 0\n4 5 6 1\n"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    "The address of a made-up plant's only scan, the served file, and its place in the cache."
    path = "gt/rye/1_rye_D02.txt"
    (served := tmp_path / "site" / path).parent.mkdir(parents=True)
    served.write_bytes(ROWS)
    registry = {"rye": {2: (path, hashlib.sha256(ROWS).hexdigest())}}
    monkeypatch.setattr(public, "_registry", lambda: registry)
    monkeypatch.setenv("GROWFIELDS_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", served, public.cache_folder() / path
        server.shutdown()


def test_downloads_once_and_mends_the_cache(mirror):
    url, served, cached = mirror
    assert public.cached_plants() == []
    assert public.trackplant3d("rye", url=url)[0].organs.tolist() == [0, 1]
    assert public.cached_plants() == ["rye"]
    cached.write_bytes(ROWS[:9])
    assert len(public.trackplant3d("rye", url=url)[0]) == 2
    served.unlink()
    assert public.trackplant3d("rye", url=url).days.tolist() == [2]


@pytest.mark.parametrize("cause", ["SHA256", "404"])
def test_a_failed_download_leaves_nothing(mirror, cause):
    url, served, cached = mirror
    served.unlink() if cause == "404" else served.write_bytes(ROWS[:9])
    with pytest.raises(GrowFieldsError, match=f"1_rye_D02.txt.*{cause}"):
        public.trackplant3d("rye", url=url)
    assert list(cached.parent.iterdir()) == []


def test_real_plants_are_read_as_published_and_hardly_cleaned(real_scans):
    assert set(public.cached_plants()) <= set(list_plants(real_scans / "gt"))
    for name in public.cached_plants()[::4]:
        published = public.trackplant3d(name, corrected=False)
        series = read_series(real_scans / "gt" / "*" / f"*_{name}_D*.txt")
        assert (series.name, series.days.tolist()) == (name, published.days.tolist())
        for scan, expected, cleaned in zip(series, published, clean(series), strict=True):
            assert np.allclose(scan.points, expected.points)
            assert np.array_equal(scan.organs, expected.organs)
            assert len(cleaned) > 0.99 * len(scan) and cleaned.organ_ids == scan.organ_ids
        classes = [Scan(scan.points, scan.organs.clip(max=1), scan.day) for scan in series[-3:]]
        with pytest.raises(ScanError, match="class labels"):
            clean(series.with_scans(classes))
