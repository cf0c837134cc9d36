"""Each baseline learns a deformation that is known."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from growfields.datasets import synthetic_plant
from growfields.evaluation.baselines.implicit import Extras, learn_surface
from growfields.evaluation.baselines.surfaces import zero_set
from growfields.evaluation.methods import METHODS
from growfields.evaluation.scores import score_motion
from growfields.evaluation.split import split
from growfields.geometry.poses import unit
from growfields.model.settings import Settings
from growfields.scans import STEM, QueryError

LEAF, GROWTH = 1, 1.2  # a day


@pytest.fixture(scope="module")
def swelling():
    "A plant that grows evenly about its base."
    scan = synthetic_plant("maize", days=[3, 4], points=1500)
    return scan.with_scans(
        replace(scan[0], points=scan[0].points * GROWTH**day, day=day) for day in range(3)
    )


def fit(name, series, **changes):
    return METHODS[name].fit(series, 0, "cpu", **METHODS[name].budgets["small"] | changes)


@pytest.mark.parametrize(
    "name, changes",
    [
        ("dpf", {"steps": 30, "joint_steps": 20, "organ_points": 128}),
        ("dpf-organ", {"steps": 80, "joint_steps": 20, "isometry": 1e-4}),
        ("coap", {"steps": 120, "width": 48}),
        ("per-organ", {"steps": 20, "width": 32, "dense_points": 0}),
    ],
)
def test_points_follow_even_growth(swelling, name, changes):
    motion = fit(name, swelling, target_points=512, **changes)
    start, end = (motion.poses[day](swelling[day].organ(LEAF)) for day in (0, 2))
    miss = np.linalg.norm(motion.track(start, LEAF, 0, [2])[0] - end, axis=1).mean()
    assert miss < 0.25 * np.linalg.norm(end - start, axis=1).mean()


@pytest.mark.parametrize(
    "kind, steps", [("ndf", 2500), ("nvfi", 900), ("canfields", 900), ("dsr", 900)]
)
def test_a_surface_follows_a_swelling_ball(kind, steps):
    fields = METHODS[kind].budgets["small"] | {"width": 32, "flow_width": 32, "steps": steps}
    fields |= {"organ_points": 96, "target_points": 100, "first_frequencies": (2.0,) * 4}
    extras = Extras(**{name: fields.pop(name) for name in Extras.__annotations__})
    ball, times = unit(np.random.default_rng(0).normal(size=(1500, 3))), np.array([0, 0.5, 1])
    clouds = [ball * (0.4 + 0.3 * time) for time in times]
    surface = learn_surface(clouds, times, Settings(**fields), extras, 0, torch.device("cpu"))
    for time, radius in [(0.0, 0.4), (1.0, 0.7)]:
        found = zero_set(surface, time, np.full(3, -0.8), np.full(3, 0.8), 16)
        assert np.abs(np.linalg.norm(found, axis=1) - radius).mean() < 0.03
    if kind != "dsr":
        assert np.allclose(np.linalg.norm(surface.carry(clouds[0], 0, 1), axis=1), 0.7, atol=0.06)


@pytest.mark.parametrize("name", ["dsr", "ndf-organ"])
def test_surfaces_are_scored_and_dsr_has_no_epe(swelling, name):
    tip = {"tip": np.arange(1500) == np.flatnonzero(swelling[0].organs == LEAF)[0]}
    training, test = split(swelling.with_scans(replace(scan, values=tip) for scan in swelling))
    scores = score_motion(fit(name, training, steps=1, cells=12, target_points=64), test)
    assert scores["cd"] > 0 and np.isnan(scores["epe"]) == (name == "dsr")
    assert np.isnan(scores["organ_cd"]) == (name == "dsr")


def test_a_whole_plant_surface_answers_for_any_organ_and_one_per_organ_for_its_own(swelling):
    brief, points = {"steps": 1, "cells": 12, "target_points": 64}, np.zeros((2, 3))
    whole, apart = (fit(name, swelling, **brief) for name in ("ndf", "ndf-organ"))
    assert np.array_equal(whole.shape(points, LEAF, 0, 1, 5), whole.shape(points, STEM, 0, 1, 5))
    with pytest.raises(QueryError, match="organ 99"):
        apart.shape(points, 99, 0, 1, 5)
    with pytest.raises(QueryError, match="day 0.5"):
        apart.track(points, LEAF, 0, [0.5])


@pytest.mark.parametrize("name", ["dpf", "dpf-organ", "coap", "canfields"])
def test_the_published_budgets_train(swelling, name):
    settings = METHODS[name].budgets["published"] | {"steps": 1, "organ_points": 32}
    settings |= {"joint_steps": 1} if name == "dpf-organ" else {}
    motion = METHODS[name].fit(swelling[:2], 0, "cpu", **settings)
    assert np.isfinite(motion.track(np.ones((2, 3)), LEAF, 0, [1])).all()
