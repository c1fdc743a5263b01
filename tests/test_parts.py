"""Training on rows that come in parts: streamed, on a cluster, or by the published steps."""

import operator
import os
import pickle
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx

import textodds
from textodds import Classifier, InputError, distributed
from textodds.distributed.budget import Budget


def generated(rows, seed):
    """Sorted by label, as exports often are."""
    random = np.random.default_rng(seed)
    labels = np.sort(random.integers(3, size=rows))
    ranks = (30 * random.pareto(1, (rows, 30))).astype(int)
    ranks = np.where(random.random(ranks.shape) < 0.35, ranks - ranks % 3 + labels[:, None], ranks)
    return [" ".join(map(str, row)) for row in ranks], [f"class {label}" for label in labels]


TRAIN, TEST = generated(9000, 0), generated(6000, 1)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    table = pa.table({"text": TRAIN[0], "label": TRAIN[1]})
    for part in range(6):
        pq.write_table(table.slice(1500 * part, 1500), folder / f"{part}.parquet", row_group_size=500)
    return sorted(folder.iterdir())


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setattr(Budget, "text_at_once", 300_000)


@pytest.fixture(scope="module")
def client():
    dask = pytest.importorskip("distributed", reason="needs the extra dask")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with dask.LocalCluster(n_workers=2, **options) as cluster, dask.Client(cluster) as client:
        yield client


def counts(classifier):
    model = classifier.trained
    order = np.argsort(model.featuriser.keys)
    return model.featuriser.keys[order].tolist(), model.counts.cells(order).tolist(), model.counts.rows.tolist()


@pytest.mark.parametrize("options", [{}, {"min_df": 3}, {"weighting": "tfidf"}, {"class_weight": "balanced"}])
def test_streamed_naive_bayes_is_the_same_model(files, options):
    whole = Classifier(model="multinomial-nb", **options).fit(*TRAIN)
    streamed = Classifier(model="multinomial-nb", **options).fit_files(files)
    assert len(streamed.trained.fingerprints) == 0  # it did stream
    assert streamed.decision_function(TEST[0]) == approx(whole.decision_function(TEST[0]), abs=1e-3)


def test_a_bounded_vocabulary_keeps_common_words_with_exact_counts(files, monkeypatch):
    monkeypatch.setattr(Budget, "ngrams", lambda *_: 300)
    whole, bounded = Classifier(model="multinomial-nb").fit(*TRAIN), Classifier(model="multinomial-nb").fit_files(files)
    exact, kept = (dict(zip(*counts(model)[:2], strict=True)) for model in (whole, bounded))
    assert len(kept) == 300 and kept.items() <= exact.items()
    assert set(sorted(exact, key=lambda key: -sum(exact[key]))[:100]) <= kept.keys()


@pytest.mark.parametrize("name", ["nbsvm", "logistic", "auto"])
def test_streamed_linear_models_are_as_accurate(files, name, tmp_path):
    whole = Classifier(model=name.replace("auto", "nbsvm")).fit(*TRAIN)
    Classifier(model=name).fit_files(files).save(tmp_path / "m")
    streamed = textodds.load(tmp_path / "m")
    assert "parts" in streamed.trained.notes[-1]
    assert streamed.score(*TEST) > whole.score(*TEST) - 0.003


def test_a_rare_labels_rows_are_never_held_out(files, tmp_path):
    texts, labels = [f"lone{n} only{n}" for n in range(100)], [f"rare {n}" for n in range(100)]
    pq.write_table(pa.table({"text": texts * 2, "label": labels * 2}), tmp_path / "rare.parquet")
    model = Classifier(model="svm", ngrams=1, C=100).fit_files([*files[::2], tmp_path / "rare.parquet"])
    assert model.score(texts, labels) == 1 and model.trained.label_rows.sum() == 4700


def test_a_model_that_cannot_stream_says_so(files):
    with pytest.raises(InputError, match="Raise --memory"):
        Classifier(model="bayesian-logistic").fit_files(files)


def test_the_published_steps():
    tallies = [distributed.count(TRAIN[0][at : at + 3000], TRAIN[1][at : at + 3000]) for at in (6000, 0, 3000)]
    model = distributed.finish(reduce(operator.add, pickle.loads(pickle.dumps(tallies))))
    assert counts(model) == counts(Classifier(model="multinomial-nb").fit(*TRAIN))


def test_a_cluster_trains_and_predicts(files, client):
    whole = Classifier(model="nbsvm").fit(*TRAIN)
    model = Classifier(model="nbsvm").fit_files(files, cluster=client.scheduler.address)
    assert model.score(*TEST) > whole.score(*TEST) - 0.003
    assert distributed.predict(model, files, client)["label"].to_pylist() == model.predict(TRAIN[0]).tolist()


def test_counts_are_identical_when_a_worker_dies_midway(files, client, tmp_path):
    from distributed import WorkerPlugin

    class Dies(WorkerPlugin):
        """The first worker to finish two tasks exits, and takes their results with it."""

        done = 0

        def transition(self, key, start, finish, **_):
            self.done += finish == "memory"
            if self.done == 2 and not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os._exit(9)

    client.register_plugin(Dies())
    model = Classifier(model="multinomial-nb").fit_files(files, cluster=client)
    assert (tmp_path / "died").exists()
    assert counts(model) == counts(Classifier(model="multinomial-nb").fit(*TRAIN))


@pytest.mark.parametrize("name", ["auto", "nbsvm", "multinomial-nb"])
def test_max_size_is_met_and_its_cost_is_reported(name, tmp_path):
    Classifier(model=name, ngrams=2, max_size="60kB").fit(*TRAIN).save(tmp_path / "m")
    small, whole = textodds.load(tmp_path / "m"), Classifier(model=name, ngrams=2).fit(*TRAIN)
    assert 55_000 < (tmp_path / "m").stat().st_size <= 60_000
    assert "took the score from" in small.trained.notes[-1]
    assert small.score(*TEST) > whole.score(*TEST) - 0.03
