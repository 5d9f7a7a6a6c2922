"""What every model must do. A new model's folder is picked up with no change here."""

from functools import cache
from itertools import islice

import numpy as np
import pandas as pd
import pytest
import torch

from footfall import models
from footfall.models._network import build
from footfall.registry.stored import StoredModel
from footfall.training import loop
from footfall.training.evaluation import evaluate, seeded
from support import falsified
from support.inputs import asked, simulated, simulation
from support.trials import fresh

pytestmark = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in models.catalogue()]
)


class Few:
    """Some of the examples, evenly spread."""

    def __init__(self, examples, count):
        self.examples, self.chosen = examples, np.linspace(0, len(examples) - 1, count).astype(int)

    def __len__(self):
        return len(self.chosen)

    def batch(self, indices):
        return self.examples.batch(self.chosen[indices])


@cache
def trained(name):
    trial = fresh(name)
    return trial, trial.fit()


def steady(outputs):
    return {name: value for name, value in outputs.items() if not name.startswith("sample")}


def test_it_learns_and_beats_the_baseline(name):
    trial, fit = trained(name)
    task = trial.network.task
    baseline = trial.network.task.baseline(simulated(trial.network.config.simulation))[1]
    own, trivial = (
        evaluate(task, trial.test, p, brief=True).means()[task.metric]
        for p in (trial.network.infer, baseline)
    )
    assert fit.curves[-1]["train_loss"] < fit.curves[0]["train_loss"]
    assert own > trivial if task.higher_is_better else own < trivial


def test_saved_and_loaded_it_answers_the_same(name, tmp_path):
    trial, _ = trained(name)
    model = StoredModel(trial.network, trial.network.task, {"groups": [], "digests": []})
    model.save(tmp_path, trial.validation)
    question = model.task.probe(trial.test, 0)
    pd.testing.assert_frame_equal(
        StoredModel.load(tmp_path).predict(question), model.predict(question), check_exact=True
    )
    assert {file.suffix for file in tmp_path.iterdir()} == {".json", ".parquet", ".safetensors"}


def test_resuming_is_exact(name, tmp_path, monkeypatch):
    trial, _ = trained(name)
    config = trial.network.config.model_copy(update={"epochs": 1, "batch_size": 2})
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)

    def weights(**options):
        network = build(config, trial.network.task)
        network.adapt(trial.train)
        fit = loop.fit(network, Few(trial.train, 8), trial.validation, **options)
        return fit.resumed_at, network.state_dict()

    def interrupt(progress, total):
        if progress.step == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        weights(checkpoint=tmp_path / "checkpoint", watch=interrupt)
    resumed_at, resumed = weights(checkpoint=tmp_path / "checkpoint")
    assert resumed_at == 2
    torch.testing.assert_close(resumed, weights()[1], rtol=0, atol=0)


def test_the_rest_of_the_batch_changes_no_prediction(name):
    trial, _ = trained(name)
    few = Few(trial.test, 5)
    together = steady(trial.network.infer(few.batch(np.arange(5))[0]))
    alone = [trial.network.infer(few.batch(np.array([index]))[0]) for index in range(5)]
    for key, value in together.items():
        torch.testing.assert_close(torch.cat([output[key] for output in alone]), value, rtol=1e-3, atol=1e-3)


def test_raw_files_are_answered_together_as_they_are_apart(name):
    trial, _ = trained(name)
    source, folder = simulation(trial.network.config.simulation)
    question = asked(source.format, folder, **source.model_dump(exclude={"format", "paths"})).table
    model = StoredModel(trial.network, trial.network.task, {})
    key = question.filter(["recording", "clip", "name"]).columns[0]
    parts = [rows.head(1500) for _, rows in islice(question.groupby(key, observed=True), 3)]
    together, apart = model.predict(pd.concat(parts)), pd.concat(map(model.predict, parts), ignore_index=True)
    assert set(together[key]) == {rows[key].iloc[0] for rows in parts}
    pd.testing.assert_frame_equal(together, apart, atol=1e-3)


def test_the_raw_future_and_the_labels_change_no_prediction(name):
    trial, _ = trained(name)
    data, task = simulated(trial.network.config.simulation), trial.network.task
    first = np.array([0])
    altered = getattr(falsified, task.name)(data, trial.test)
    (inputs, targets), (other_inputs, other_targets) = (
        examples.batch(first) for examples in (trial.test, task.examples(altered, data.names("test")))
    )
    assert any(not torch.equal(targets[key], other_targets[key]) for key in targets)
    outputs = []
    for given in (inputs, other_inputs):
        with seeded(torch.device("cpu"), 0):
            outputs.append(trial.network.infer(given))
    torch.testing.assert_close(*outputs, rtol=0, atol=0)


def test_it_draws_its_pictures(name):
    trial, _ = trained(name)
    figures = trial.network.task.pictures(trial.test, trial.network.infer)
    assert figures
    assert all(getattr(picture, "figure", picture).axes for picture in figures.values())
