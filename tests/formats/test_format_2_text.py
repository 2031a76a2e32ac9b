"""Phrases that an earlier release saved pass through today's test of terms."""

import numpy as np

from tuijian.core.storage.migrations import migrated
from tuijian.core.storage.serialisation import pack
from tuijian.phrase import Lexicon


def test_a_saved_piece_of_a_clause_loses_its_keyness():
    old = pack(Lexicon.of(["推理小說", "講述了一個"])) | {"keyness": np.array([2.0, 0.5])}
    assert migrated(old, "lexicon", 2)["keyness"].tolist() == [2, 0]
