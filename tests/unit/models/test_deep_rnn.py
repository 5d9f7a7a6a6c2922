import json

import numpy as np
import pandas as pd
import pytest
import torch

from footfall.data.pictures import encode
from footfall.models.base import find_model
from footfall.models.deep_rnn.backbone import Backbone
from footfall.models.deep_rnn.config import DeepRNNConfig
from footfall.models.deep_rnn.context_bridge import Stack
from footfall.models.deep_rnn.dino import Dino
from footfall.models.deep_rnn.overlap import incoherence, neighbouring_clips
from footfall.models.network import build
from footfall.registry.stored import StoredModel
from footfall.system.errors import FootfallError
from footfall.tasks.outline.task import Outline
from footfall.training.evaluation import evaluate
from footfall.training.trainer import Trainer
from oracles.context_bridge import literal
from support.inputs import read, simulated


def stack(**settings):
    torch.manual_seed(0)
    config = DeepRNNConfig(**{"width": 4, "precision": "float32"} | settings)
    return Stack(config), torch.rand(5, 2, 4, 6, 7, requires_grad=True)


@pytest.mark.parametrize("dropout", [0, 0.5, 1])
def test_values_and_gradients_are_the_literal_versions(dropout):
    (fast, x), found = stack(layers=15, temporal_dropout=dropout), []
    for version in (fast, literal(fast)):
        torch.manual_seed(1)
        outputs, states = version(x, progress=0)
        more, _ = version(x, states, progress=0)
        found.append(
            [outputs, more, *torch.autograd.grad((outputs * more).sum(), [x, *version.parameters()])]
        )
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-4)


def test_temporal_dropout_changes_no_value_cuts_the_input_and_never_the_state():
    one, x = stack(layers=1)
    first, reached = torch.rand(2, 4, 6, 7, requires_grad=True), {}
    for dropped in (False, True):
        outputs, _ = one.layers[0](x, first, torch.full((5,), dropped))
        to_input, to_state = torch.autograd.grad(outputs[-1].sum(), [x, first])
        reached[dropped] = outputs, to_input.flatten(1).any(1).tolist(), to_state
    assert (reached[False][1], reached[True][1]) == ([True] * 5, [False] * 4 + [True])
    torch.testing.assert_close(reached[False][::2], reached[True][::2], rtol=0, atol=0)
    assert reached[True][2].any()


def test_bfloat16_keeps_the_direction_of_the_gradient():
    found = []
    for precision in ("float32", "bfloat16"):
        deep, x = stack(layers=15, precision=precision)
        found.append(
            torch.cat([g.flatten() for g in torch.autograd.grad(deep(x)[0].sum(), list(deep.parameters()))])
        )
    assert torch.cosine_similarity(*found, dim=0) > 0.99


def test_the_rate_of_temporal_dropout_starts_high_and_falls():
    one, x = stack(layers=1, temporal_dropout=1)
    reach = [
        torch.autograd.grad(one(x, progress=p)[0][-1].sum(), x)[0].flatten(1).any(1).sum() for p in (0, 1)
    ]
    assert reach == [1, 5]


@pytest.mark.parametrize("cell", ["cbm", "convlstm"])
def test_a_sequence_can_be_read_in_pieces(cell):
    deep, x = stack(layers=3, cell=cell)
    first, states = deep(x[:2])
    torch.testing.assert_close(torch.cat([first, deep(x[2:], states)[0]]), deep(x)[0])


@pytest.mark.parametrize("length", [16, 1000])
def test_clips_overlap_by_a_quarter_however_long_the_video(length):
    clips, shared = neighbouring_clips(torch.arange(length).repeat(50, 1).float(), 8, 0.25)
    assert (clips.shape, shared) == ((100, 8), 2)
    assert len(clips[:50, 0].unique()) > 1
    assert incoherence(clips, shared) == 0
    assert incoherence(clips + 3 * (torch.arange(100) < 50)[:, None], shared) == 9


def test_one_frame_cannot_tell_a_class_that_shows_only_in_motion():
    config = find_model("cbm-action")
    found = []
    for layers in (0, 2):
        (
            trial := Trainer.prepare(
                config.resolve({**config.demo, "layers": layers}), {}, simulated("motion")
            )
        ).fit()
        found.append(evaluate(trial.network.task, trial.test, trial.network.infer).means()["accuracy"])
    assert found[0] < 0.45
    assert found[1] > 0.9


def test_an_outline_goes_on_from_corrected_vertices_and_exports(tmp_path):
    network = build(find_model("cbm-polygon")(backbone="none"), Outline())
    picture = np.full((90, 120, 3), 128, np.uint8)
    box = {
        "picture": encode(picture),
        "left": 20,
        "top": 10,
        "right": 100,
        "bottom": 80,
        "name": "a.jpg",
        "label": "car",
    }
    table = pd.DataFrame([box | {"vertices": [60, 12, 72, 15]}, box | {"vertices": [60, 78, 48, 75]}])
    above, below = Outline().answer(table, network.infer)["polygon"]
    assert (above[:4].tolist(), below[:4].tolist()) == ([60, 12, 72, 15], [60, 78, 48, 75])
    assert above[5] < 45 < below[5]

    (tmp_path / "a.jpg").write_bytes(box["picture"])
    (tmp_path / "instances.json").write_text(Outline().answer(table, network.infer, export="coco")["json"][0])
    assert read("coco", tmp_path).table["label"].tolist() == ["car", "car"]
    ((name, text),) = Outline().answer(table, network.infer, export="cityscapes").to_numpy()
    assert (name, json.loads(text)["objects"][0]["polygon"][:2]) == (
        "a_gtFine_polygons.json",
        [[60, 12], [72, 15]],
    )


def test_dinov2_gives_the_features_of_the_transformers_library():
    whole, parts = Dino(fine=False), Dino(fine=True)
    try:
        whole.fetch(), parts.fetch()
    except FootfallError as error:
        pytest.skip(str(error))
    x = torch.linspace(0, 300, 3 * 56 * 70).sin().view(1, 3, 56, 70)
    assert whole.maps(x)[0][0, 0, 0, :3].tolist() == pytest.approx([0.4924, 1.2459, 2.3054], abs=2e-3)
    assert parts.maps(x)[-1][0, -1, -1, :3].tolist() == pytest.approx([0.2605, 1.4782, 3.3408], abs=2e-3)


@pytest.mark.parametrize("backbone", ["dinov2", "resnet18"])
def test_the_backbone_caches_its_features_and_travels_with_the_model(backbone, tmp_path, monkeypatch):
    try:
        trial = Trainer.prepare(find_model("cbm-action")(backbone=backbone), {}, simulated("motion"))
    except FootfallError as error:
        pytest.skip(str(error))
    network, probe = trial.network, trial.network.task.input_example(trial.test, len(trial.test) // 2)
    StoredModel(network, network.task, {}).save(tmp_path, trial.test)
    monkeypatch.setattr(Backbone, "fetch", None)
    answer = StoredModel.load(tmp_path).predict(probe)
    monkeypatch.setattr(Backbone, "compute", None)
    pd.testing.assert_frame_equal(network.task.answer(probe, network.infer), answer)
