from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.models.fingerprinting.description import Links, RadioLayout
from rigd.models.fingerprinting.radio_features import curve_kinds, radio_features
from rigd.models.observation import Radio
from tests.networks.surveys import GRID, radio_at

antenna_sets = st.sets(st.integers(0, 2), min_size=1).map(sorted)
stream_counts = st.integers(1, 3)


def layout(antennas=(0, 1, 2), streams=1):
    links = Links(antennas=[antenna in antennas for antenna in range(3)], streams=streams)
    return RadioLayout(links=[links] * 3, response=[1.0] * 30)


def assert_same(one, other, tolerance=1e-3):
    np.testing.assert_allclose(one.curves, other.curves, atol=tolerance)
    np.testing.assert_allclose(one.levels_dbm, other.levels_dbm, atol=0.05)


@given(antenna_sets, stream_counts, antenna_sets, stream_counts, st.integers(1, 70), st.booleans())
def test_any_packets_give_numbers_under_any_layout(
    surveyed, known, antennas, streams, count, empty
):
    radio = radio_at(GRID[0], (0, 2), streams, antennas, count)
    radio.csi[:] *= not empty
    features = radio_features(radio, layout(surveyed, known))
    assert features.inputs()["heard"].tolist() == [1, 0, 1]
    assert np.isfinite(features.levels_dbm[[0, 2]]).all()
    assert (np.isfinite(features.curves) | np.isnan(features.curves[..., :1])).all()


@given(antenna_sets, stream_counts)
def test_links_beyond_the_layout_change_nothing(antennas, streams):
    few, every = radio_at(GRID[1], streams=streams, antennas=antennas), radio_at(GRID[1], streams=3)
    assert_same(*(radio_features(radio, layout(antennas, streams)) for radio in (few, every)))


def test_a_cards_gain_and_common_phase_change_nothing():
    radio, rng = radio_at(GRID[2], streams=2), np.random.default_rng(0)
    gains = rng.uniform(0.2, 5, (60, 1, 1, 1)) * np.exp(6j * rng.random((60, 1, 1, 1)))
    other = replace(radio, decode=lambda: (radio.csi * gains).astype(np.complex64))
    assert_same(*(radio_features(one, layout(streams=2)) for one in (radio, other)))


def test_quarter_turns_between_antennas_and_flips_between_streams_change_nothing():
    radio, rng = radio_at(GRID[2], (0,), streams=2), np.random.default_rng(0)
    turns = 1j ** rng.integers(0, 4, (20, 1, 3, 1))
    turns[0] = 1
    turned = replace(radio, decode=lambda: (radio.csi * turns).astype(np.complex64))
    assert_same(*(radio_features(one, layout(streams=2)) for one in (radio, turned)))
    flipped = replace(radio, decode=lambda: radio.csi * np.array([1, -1], np.complex64))
    assert_same(*(radio_features(one, layout(streams=2)) for one in (radio, flipped)))


def test_stray_packets_with_fewer_streams_are_left_out():
    usual, stray = radio_at(GRID[3], streams=2), radio_at(GRID[9], streams=2, packets=2)
    stray.streams[:], stray.csi[..., 1] = 1, 0
    names = "transmitter", "csi", "antennas", "streams", "rss_dbm", "time_s"
    senders, csi, *rest = (np.concatenate([getattr(usual, n), getattr(stray, n)]) for n in names)
    mixed = Radio(senders, lambda: csi, *rest)
    assert_same(*(radio_features(one, layout(streams=2)) for one in (usual, mixed)))


def test_an_echo_shows_in_the_levels_at_its_true_power():
    radio = radio_at(GRID[0], (0,))
    radio.csi[:] = (1 + 0.1 * np.exp(-1j * np.arange(30)))[:, None, None]
    received, echo, *rest = radio_features(radio, layout()).levels_dbm[0]
    assert echo - received == pytest.approx(-20, abs=0.5)
    assert max(rest) < received - 50


@pytest.mark.parametrize("streams", [1, 2, 3])
def test_the_kinds_cover_every_curve_once(streams):
    curves = radio_features(radio_at(GRID[0], streams=streams), layout(streams=streams)).curves
    rows = np.arange(curves.shape[1])
    assert np.concatenate([rows[kind.rows] for kind in curve_kinds(streams)]).tolist() == list(rows)
    assert np.isfinite(curves).all()
