"""A saved model may name signals that no longer exist."""

import numpy as np

from tuijian.core.storage.migrations.format_2_model import _without_removed_signals


def saved_model(without=(), training=None):
    return {
        "settings": {"blend": {"without": list(without)}},
        "prepared": {"blend": {"kind": "blend", "state": {"training": training}}},
        "inherited": None,
    }


def test_a_removed_signal_leaves_its_weights_to_its_successor():
    old = np.random.default_rng(0).random((4, 4, 7), np.float32)
    ranker = {
        "names": ["shared buyers", "votes", "sales"],
        "medians": np.array([1, 2, 3], np.float32),
        "ceilings": np.array([4, 5, 6], np.float32),
        "weights": old,
    }
    model = _without_removed_signals(saved_model(training={"rankers": {"hybrid": ranker}}))
    new = model["prepared"]["blend"]["state"]["training"]["rankers"]["hybrid"]
    assert new["names"] == ["shared buyers", "sales"]
    assert (new["medians"].tolist(), new["ceilings"].tolist()) == ([1, 3], [4, 6])
    assert np.array_equal(new["weights"], [old[0] + old[1], old[2], old[3]])


def test_saved_settings_forget_a_removed_signal():
    model = _without_removed_signals(saved_model(without=["votes", "newness"]))
    assert model["settings"]["blend"]["without"] == ["newness"]
