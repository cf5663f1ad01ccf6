import numpy as np
import pytest

from models.papers.basis import (
    Basis,
    GeneticSearch,
    count_recognised,
    decode,
    evolve,
    evolved_basis,
    signer_whitened_basis,
    whitened_basis,
)
from models.papers.identification import rank_signers, refit_basis, stacked
from models.papers.shipped_basis import fit_on_synthetic_writers, shipped_basis


def population(signers, references=5, seed=0):
    random = np.random.default_rng(seed)
    habits = random.normal(0, 0.4, (signers, 1, 7))
    return list(np.exp(habits + random.normal(0, 0.02, (signers, references, 7))))


def test_whitening_leaves_six_uncorrelated_axes_of_unit_variance():
    features, _ = stacked(population(30))
    points = whitened_basis(features).project(features)
    np.testing.assert_allclose(np.cov(points.T, bias=True), np.eye(6), atol=1e-9)


def test_the_tuned_basis_has_unit_variance_within_a_signer():
    features, signers = stacked(population(30))
    points = signer_whitened_basis(features, signers).project(features).reshape(30, 5, 6)
    assert points.var(axis=1).mean(axis=0) == pytest.approx(1, abs=0.01)


def test_a_chromosome_holds_ten_bit_angles_up_to_a_right_angle_and_then_the_axes_kept():
    bits = np.array([1] * 10 + [1, 1], bool)
    np.testing.assert_allclose(decode(bits, 2), [[0, -1], [1, 0]], atol=1e-12)
    thirty_degrees = np.array([int(bit) for bit in f"{341:010b}"] + [1, 0], bool)
    np.testing.assert_allclose(decode(thirty_degrees, 2), [[3**0.5 / 2], [0.5]])


def test_every_chromosome_gives_orthonormal_axes():
    axes = decode(np.random.default_rng(1).random(156) < 0.7, 6)
    np.testing.assert_allclose(axes.T @ axes, np.eye(axes.shape[1]), atol=1e-12)


def test_a_signature_does_not_recognise_itself():
    assert count_recognised(np.array([[0.0, 1, 10, 20, 21]]), np.array([0, 0, 1, 1, 2])) == 2


def test_the_search_climbs_and_repeats_from_its_seed():
    found = [evolve(np.sum, np.zeros(40, bool), GeneticSearch(generations=25)) for _ in range(2)]
    assert found[0].sum() >= 38
    assert np.array_equal(*found)


def test_the_search_turns_to_the_one_direction_that_tells_signers_apart():
    signers = np.arange(12).repeat(4)
    noise = np.random.default_rng(0).normal(0, 30, len(signers))
    telling, useless = np.array([0.8, 0.6]), np.array([-0.6, 0.8])
    points = np.outer(signers - 5.5, telling) + np.outer(noise, useless)
    basis = evolved_basis(Basis(False, np.zeros(2), np.eye(2)), points, signers, GeneticSearch())
    assert basis.axes.ravel() == pytest.approx(telling, abs=0.01)


@pytest.mark.parametrize(("signers", "references"), [(1, 1), (2, 3), (20, 1), (20, 5), (200, 3)])
def test_identification_works_from_the_first_signer_on(signers, references):
    everyone = population(signers, references + 1)
    ranking = rank_signers(everyone[-1][-1], [rows[:-1] for rows in everyone])
    assert ranking[0][0] == signers - 1
    assert sorted(signer for signer, _ in ranking) == list(range(signers))
    assert (np.diff([distance for _, distance in ranking]) >= 0).all()


def test_nobody_enrolled_gives_no_ranking():
    assert rank_signers(np.ones(7), []) == []


def test_the_refit_is_seeded_and_survives_identical_signers():
    assert np.array_equal(refit_basis(population(60)).axes, refit_basis(population(60)).axes)
    assert refit_basis(population(60)) is not shipped_basis()
    assert np.isfinite(rank_signers(np.full(7, 2.0), [np.ones((3, 7))] * 20)).all()


def test_a_fitted_basis_survives_its_file():
    basis = fit_on_synthetic_writers(writers=10)
    probe = np.full(7, 2.0)
    again = Basis.from_json(basis.to_json())
    assert again.project(probe) == pytest.approx(basis.project(probe), abs=1e-3)
