"""The limits that the networks must keep on the recordings beside the checkout."""

import numpy as np
import pytest

from tests.helpers import rigd
from tests.networks.conftest import reference_and_tests
from tests.networks.surveys import trained

OFFICE_LIMITS_M = {
    "revisit": {"mi-frm": 0.35, "sc-afn": 0.35, "lc-dnn": 1.40},
    "between": {"mi-frm": 0.80, "sc-afn": 1.00, "lc-dnn": 1.60},
    "later": {"mi-frm": 1.10, "sc-afn": 2.00, "lc-dnn": 1.70},
}
MEDIAN_RADIUS_LIMITS_M = {"mi-frm": 3, "sc-afn": 3, "lc-dnn": 5}


def outcomes(networks, method, tests):
    """Positions, errors and radii."""
    estimates = [networks.locate(method, observation) for _, _, observation in tests]
    xy = np.array([estimate.xy for estimate in estimates])
    errors = np.linalg.norm(xy - [truth for _, truth, _ in tests], axis=1)
    return xy, errors, np.array([estimate.radius95_m for estimate in estimates])


@pytest.fixture(scope="module")
def office(shared_data):
    survey, tests = reference_and_tests(shared_data / "office")
    return trained(survey), tests


@pytest.mark.parametrize("survey", OFFICE_LIMITS_M)
def test_office(office, survey):
    networks, tests = office
    means = {}
    for method, limit in OFFICE_LIMITS_M[survey].items():
        _, errors, radii = outcomes(networks, method, [t for t in tests if t[0] == survey])
        means[method] = errors.mean()
        assert means[method] < limit, method
        assert np.mean(errors <= radii) >= 0.85, method
        assert np.median(radii) < MEDIAN_RADIUS_LIMITS_M[method], method
    if survey != "revisit":
        assert min(means, key=means.get) == "mi-frm"


def test_polyu_beats_the_nearest_neighbour(shared_data, tmp_path):
    rigd("import", shared_data / "polyu" / "manifest.csv", "--site", tmp_path / "site")
    survey, tests = reference_and_tests(tmp_path / "site")
    xy, errors, radii = outcomes(trained(survey), "lc-dnn", tests)
    nearest = np.linalg.norm(xy[:, None] - survey.marks_xy, axis=2).min(1)
    assert np.mean(np.isclose(nearest, errors)) > 0.736
    assert errors.mean() < 0.127
    assert np.mean(errors <= radii) >= 0.85
