"""Our Chamfer distance against PyTorch3D's, which needs an older Python of its own."""

import inspect
import os
import subprocess

import numpy as np
import pytest
import torch

from growfields.geometry import gaps

SCRIPT = """
import numpy as np, torch
from pytorch3d.loss import chamfer_distance
Tensor = Gaps = None
{backend}
moving, targets, counts = map(torch.tensor, np.load("clouds.npz").values())
moving.requires_grad_()
theirs = chamfer_distance(moving, targets, y_lengths=counts, batch_reduction=None)[0]
forward, back = _pytorch3d_gaps(moving, targets, counts)
results = [theirs, forward.mean(1) + back.sum(1) / counts]
gradients = [torch.autograd.grad(values.sum(), moving)[0] for values in results]
np.savez("answers.npz", *(array.detach().numpy() for array in results + gradients))
"""


def test_every_backend_matches_pytorch3d(tmp_path):
    python = os.environ.get("GROWFIELDS_PYTORCH3D_PYTHON")
    if not python:
        pytest.skip("needs GROWFIELDS_PYTORCH3D_PYTHON, the path of a Python with pytorch3d")
    generator = torch.Generator().manual_seed(0)
    moving, targets = (torch.randn(3, size, 3, generator=generator) for size in (60, 100))
    counts = torch.tensor([100, 41, 1])
    np.savez(tmp_path / "clouds.npz", moving.numpy(), targets.numpy(), counts.numpy())
    script = SCRIPT.format(backend=inspect.getsource(gaps._pytorch3d_gaps))
    subprocess.run([python, "-c", script], cwd=tmp_path, check=True)
    values, our_values, gradient, our_gradient = np.load(tmp_path / "answers.npz").values()
    np.testing.assert_allclose(our_values, values, rtol=1e-5)
    np.testing.assert_allclose(our_gradient, gradient, atol=1e-6)

    moving.requires_grad_()
    for backend in ("auto", "torch"):
        forward, back = gaps.gap_finder(backend, moving.device)(moving, targets, counts)
        ours = forward.mean(1) + back.sum(1) / counts
        np.testing.assert_allclose(ours.detach(), values, rtol=1e-5)
        np.testing.assert_allclose(torch.autograd.grad(ours.sum(), moving)[0], gradient, atol=1e-6)
