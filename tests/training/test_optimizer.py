import copy

import pytest
import torch

from footfall.models import Config
from footfall.training.optimizer import Optimizer


@pytest.mark.parametrize(("name", "kind"), [("adamw", torch.optim.AdamW), ("rmsprop", torch.optim.RMSprop)])
def test_steps_are_those_of_torchs_own_class_also_for_a_weight_that_is_sometimes_unused(name, kind):
    torch.manual_seed(0)
    ours = torch.nn.ModuleList([torch.nn.Linear(3, 3), torch.nn.Linear(3, 3)])
    theirs = copy.deepcopy(ours)
    own = Optimizer(ours.parameters(), Config(optimizer=name, weight_decay=0.1, clip=0.5))
    reference = kind(theirs.parameters(), lr=0.01, weight_decay=0.1)
    for step, x in enumerate(torch.randn(8, 5, 3)):
        for layers in (ours, theirs):
            layers.zero_grad()
            (layers[1](layers[0](x)) if step % 3 else layers[0](x)).square().sum().backward()
        own.step(0.01)
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 0.5)
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
