"""The graph network as the paper writes it: the whole of f_e runs on every edge."""

import copy

import torch

from footfall.models.graph_vrnn.graph_network import GraphNetwork


def literal_forward(self, nodes, weights):
    agents = nodes.shape[-2]
    if weights is None:
        weights = torch.eye(agents)[:, None].expand(-1, self.sums, -1)
    pairs = torch.cat(
        torch.broadcast_tensors(nodes[..., :, None, :], nodes[..., None, :, :]), -1
    )  # [v_i, v_j]
    first = torch.cat([self.own.weight, self.other.weight], 1)
    edges = self.message(torch.relu(torch.nn.functional.linear(pairs, first, self.own.bias)))
    return self.node(torch.cat([nodes, (weights @ edges).flatten(-2)], -1))


def literal(network):
    twin = copy.deepcopy(network)
    for module in twin.modules():
        if isinstance(module, GraphNetwork):
            module.forward = literal_forward.__get__(module)
    return twin
