"""Training on a GPU."""

import numpy as np
import pytest
import torch

from growfields.core import GrowField
from growfields.datasets import synthetic_plant
from growfields.geometry.gaps import gap_finder
from growfields.model.field import training

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")


@pytest.fixture(scope="module")
def series():
    return synthetic_plant(days=4, points=2000)


def test_gaps_match_those_on_the_cpu():
    generator = torch.Generator().manual_seed(0)
    clouds = [torch.randn(3, size, 3, generator=generator) for size in (60, 100)]
    found = []
    for device in map(torch.device, ("cpu", "cuda")):
        moving, targets, counts = (x.to(device) for x in [*clouds, torch.tensor([100, 41, 1])])
        gaps = torch.cat(gap_finder("auto", device)(moving.requires_grad_(), targets, counts), 1)
        found.append((gaps, torch.autograd.grad(gaps.sum(), moving)[0]))
    torch.testing.assert_close(*found, check_device=False, rtol=1e-4, atol=1e-4)


def test_a_fit_is_as_good_and_opens_on_the_cpu(series, tmp_path):
    on_card, on_cpu = (GrowField("draft", device=name).fit(series) for name in ("auto", "cpu"))
    assert on_card.device.type == "cuda"
    assert on_card.fit_errors().chamfer_mm2.mean() < 1.2 * on_cpu.fit_errors().chamfer_mm2.mean()
    on_card.save(tmp_path / "model.growfield")
    loaded = GrowField.load(tmp_path / "model.growfield")
    assert np.array_equal(loaded.at(1.5).points, on_card.at(1.5).points)


@pytest.mark.parametrize("preset", ["draft", "paper"])
def test_no_step_waits_for_the_device(series, preset, monkeypatch):
    batches = training.batches

    def watched(*arguments):
        for batch in batches(*arguments):
            yield batch
            torch.cuda.set_sync_debug_mode("error")  # from the second step on
        torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(training, "batches", watched)
    try:
        model = GrowField(preset, device="cuda", steps=12).fit(series)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert np.isfinite(model.at(1.5).points).all()
