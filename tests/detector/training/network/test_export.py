import numpy as np
import pytest

from detector.classifiers.network.cells import CellNetwork

torch = pytest.importorskip("torch", reason="needs the `train` extra")


def test_an_exported_network_computes_what_was_trained_and_can_be_trained_further():
    from detector.training.network.export import export, load_exported
    from detector.training.network.model import SteeringNetwork

    torch.manual_seed(0)
    network, again = SteeringNetwork().requires_grad_(False), SteeringNetwork().requires_grad_(False)
    pixels = network.input_of(np.random.default_rng(0).integers(0, 256, (4, 64, 96, 3), np.uint8))
    network.standardise(pixels)
    exported = export(network, pixels)
    load_exported(again, exported)
    again.standardise(pixels, is_trained=True)
    wanted = network(pixels)[0].numpy()
    for cells in CellNetwork(exported, 1, (8, 8, 24)).cells(pixels[0].numpy()), again(pixels)[0].numpy():
        assert ((cells - wanted).std(axis=(0, 1)) < 0.15 * wanted.std(axis=(0, 1))).all()
        np.testing.assert_allclose(cells.mean(axis=(0, 1)), wanted.mean(axis=(0, 1)), atol=0.2)


def test_channels_that_are_a_hundred_times_quieter_than_others_lose_nothing():
    from detector.training.network.export import export
    from detector.training.network.model import SteeringNetwork

    torch.manual_seed(0)
    network = SteeringNetwork().requires_grad_(False)
    pixels = network.input_of(np.random.default_rng(0).integers(0, 256, (4, 64, 96, 3), np.uint8))
    network.operations[1].log_gain[::2] = -np.log(100)
    network.standardise(pixels)
    network.operations[2].deviation.copy_(network.values(pixels)[2].std((0, 2, 3))[:, None, None])
    wanted = network(pixels)[0].numpy()
    cells = CellNetwork(export(network, pixels), 1, (8, 8, 24)).cells(pixels[0].numpy())
    assert ((cells - wanted).std(axis=(0, 1)) < 0.1 * wanted.std(axis=(0, 1))).all()
