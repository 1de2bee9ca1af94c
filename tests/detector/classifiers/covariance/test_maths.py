"""The descriptors against np.cov, and the tangent mapping against eigenvalues."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detector.classifiers.covariance import integrals
from detector.classifiers.covariance.integrals import ANGLE_STEPS, CELL, GAINS, NOISE, REACH, WINDOW_ROWS
from detector.classifiers.covariance.manifold import exponential, pack, resolvent, tangent_map, unpack
from detector.classifiers.covariance.rows import aligned
from detector.classifiers.lanes import LANES

seeds = st.integers(0, 2**32 - 1)


def positive_definite(rng, spread):
    """16 matrices, whose eigenvalues lie between 1 / spread and spread."""
    vectors = np.linalg.qr(rng.normal(size=(LANES, 8, 8)))[0]
    return vectors * spread ** rng.uniform(-1, 1, (LANES, 1, 8)) @ vectors.transpose(0, 2, 1)


def of_eigenvalues(function, matrices):
    values, vectors = np.linalg.eigh(matrices)
    return np.einsum("nij,nj,nkj->nik", vectors, function(values), vectors)


def tangent_vectors(covariances, means):
    out = np.empty((36, LANES), np.float32)
    resolvent(*(np.ascontiguousarray(pack(each).T, np.float32) for each in (covariances, means)), out)
    matrices, offset = tangent_map(means)
    return np.einsum("nte,en->nt", matrices, out) + offset


def as_matrices(vectors):
    return unpack(vectors) / np.where(np.eye(8), 1, np.sqrt(2))


@given(seeds)
def test_at_the_identity_the_tangent_vector_is_the_logarithm(seed):
    covariances = positive_definite(np.random.default_rng(seed), 200)
    found = tangent_vectors(covariances, np.tile(np.eye(8), (LANES, 1, 1)))
    np.testing.assert_allclose(as_matrices(found), of_eigenvalues(np.log, covariances), atol=0.005)


@given(seeds)
def test_the_tangent_vector_is_the_whitened_logarithm_and_as_long_as_the_geodesic(seed):
    rng = np.random.default_rng(seed)
    means, whitened = positive_definite(rng, 10), positive_definite(rng, 100)
    roots = of_eigenvalues(np.sqrt, means)
    found = tangent_vectors(roots @ whitened @ roots, means)
    np.testing.assert_allclose(as_matrices(found), of_eigenvalues(np.log, whitened), atol=0.01)
    distances = np.linalg.norm(np.log(np.linalg.eigvalsh(whitened)), axis=1)
    np.testing.assert_allclose(np.linalg.norm(found, axis=1), distances, atol=0.02)


@given(seeds)
def test_the_exponential_undoes_the_tangent_mapping(seed):
    rng = np.random.default_rng(seed)
    means, covariances = positive_definite(rng, 3), positive_definite(rng, 3)
    np.testing.assert_allclose(exponential(means, tangent_vectors(covariances, means)), covariances, atol=0.02)


def test_a_singular_covariance_maps_to_a_finite_vector():
    found = tangent_vectors(np.zeros((LANES, 8, 8)), np.tile(np.eye(8), (LANES, 1, 1)))
    assert (found[:, 0] > -8).all() and (found[:, 0] < -5).all()


def features_of(luma):
    """(8, height, width), by the definition."""
    p = np.pad(luma.astype(float), 1, mode="edge")
    centre, left, right, up, down = p[1:-1, 1:-1], p[1:-1, :-2], p[1:-1, 2:], p[:-2, 1:-1], p[2:, 1:-1]
    dx, dy = abs(right - left), abs(down - up)
    angle = ANGLE_STEPS * np.where(dx + dy > 0, np.arctan2(dx, dy), np.pi / 4)
    y, x = np.indices(luma.shape) // CELL
    second = abs(left + right - 2 * centre), abs(up + down - 2 * centre)
    return np.array([x, y, dx, dy, np.hypot(dx, dy).round(), *second, angle.round()])


def expected_descriptor(features, x, y, size, region):
    def covariance(edges):
        left, top, right, bottom = (np.rint(np.array(edges) * size + (x, y, x, y)).clip(0) * CELL).astype(int)
        return np.cov(features[:, top:bottom, left:right].reshape(8, -1), bias=True) + np.diag([0, 0] + [NOISE] * 6)

    part, whole = covariance(region), covariance([-REACH[0], -REACH[1], *REACH])
    deviations = np.sqrt([*part.diagonal()[:2], *whole.diagonal()[2:]])
    return part / np.outer(deviations, deviations)


def described(luma, x, y, size, regions):
    columns, rows = luma.shape[1] // CELL, luma.shape[0] // CELL
    sums = integrals.new_integrals((rows + 1) * integrals.line_length(columns))
    integrals.integrate(integrals.bordered(luma), columns, rows, sums)
    window, out = aligned(1, WINDOW_ROWS)[0], aligned(1, 36)[0]
    window[:GAINS] = np.array([x, y, size, columns, rows, 0])[:, None]
    integrals.normalise(sums, window)
    integrals.describe(sums, window, np.ascontiguousarray(regions.T, np.float32), out)
    return unpack(out.T)


def assert_described_as_defined(luma, x, y, size, rng):
    regions = rng.uniform(0.3, 1, (LANES, 4)) * [-REACH[0], -REACH[1], *REACH]
    features = features_of(luma)
    expected = np.array([expected_descriptor(features, x, y, size, region) for region in regions])
    found = described(luma, x, y, size, regions)
    np.testing.assert_allclose(found[:, :7, :7], expected[:, :7, :7], atol=2e-4)
    np.testing.assert_allclose(found[:, 7], expected[:, 7], atol=0.02)  # the arctangent is a cubic


@given(seeds, st.integers(20, 50))
def test_descriptors_are_the_covariances_of_their_regions_within_the_picture(seed, columns):
    rng = np.random.default_rng(seed)
    luma = cv2.GaussianBlur(rng.integers(0, 256, (40 * CELL, columns * CELL), np.uint8), (3, 3), 0)
    assert_described_as_defined(luma, rng.uniform(3, columns - 3), rng.uniform(7, 33), rng.uniform(16, 32), rng)


def test_descriptors_stay_exact_where_the_integrals_have_wrapped():
    rng = np.random.default_rng(0)
    luma = rng.integers(0, 2, (300 * CELL, 400 * CELL), np.uint8) * np.uint8(255)
    assert np.square(features_of(luma)[5]).sum() > 2**35
    assert_described_as_defined(luma, 388.3, 279.1, 31.7, rng)


def test_the_busiest_window_does_not_overflow():
    board = (np.indices((60 * CELL, 40 * CELL)).sum(axis=0) % 2 * 255).astype(np.uint8)
    found = described(board, 20.4, 30.4, 32, np.tile([-REACH[0], -REACH[1], *REACH], (LANES, 1)))
    np.testing.assert_allclose(found[0], np.eye(8), atol=0.1)


@pytest.mark.parametrize("blocks", [0, 1, 7])
def test_aligned_arrays_start_on_a_cache_line(blocks):
    array = aligned(blocks, 3)
    assert array.shape == (blocks, 3, LANES)
    assert blocks == 0 or array.ctypes.data % 64 == 0
