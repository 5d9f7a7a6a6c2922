"""The suite of `footfall check`, on every built-in model."""

from functools import cache
from itertools import islice

import pandas as pd
import pytest

from footfall.models.base import simulation_of
from footfall.pipeline.conformance.properties import PROPERTIES, Trained
from support.inputs import asked, simulation
from support.trainers import all_models, fresh

pytestmark = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in all_models()]
)


@cache
def trained(name):
    return Trained(trainer := fresh(name), trainer.fit())


@pytest.mark.parametrize("holds", PROPERTIES, ids=lambda holds: holds.__name__)
def test_the_model_conforms(name, holds):
    holds(trained(name))


def test_raw_files_are_answered_together_as_they_are_apart(name):
    model, (source, folder) = trained(name).model, simulation(simulation_of(name))
    question = asked(source.format, folder, **source.model_dump(exclude={"format", "paths"})).table
    key = question.filter(["recording", "clip", "name"]).columns[0]
    parts = [rows.head(1500) for _, rows in islice(question.groupby(key, observed=True), 3)]
    together, apart = model.predict(pd.concat(parts)), pd.concat(map(model.predict, parts), ignore_index=True)
    assert set(together[key]) == {rows[key].iloc[0] for rows in parts}
    pd.testing.assert_frame_equal(together, apart, atol=1e-3)
