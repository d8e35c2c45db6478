import threading

import numpy as np

from engine.intents.example_phrases import Examples
from engine.search.models import Embeddings


def test_embedding_gives_way_and_carries_on_where_it_stopped(luna, tmp_path):
    embeddings, stop, read = Embeddings(luna.models), threading.Event(), []
    embed = embeddings.embed
    embeddings.embed = lambda texts: (read.extend(texts), stop.set(), embed(texts))[-1]
    examples = Examples("router", embeddings, tmp_path / "kept")
    assert examples.vectors(stop) is None and 0 < len(read) < len(examples.phrases)
    vectors = examples.vectors()
    assert np.array_equal(Examples("router", embeddings, tmp_path / "kept").vectors(), vectors)
    assert read == examples.phrases and vectors[-1] @ embed(read[-1:])[0] > 0.99
    embeddings.close()
