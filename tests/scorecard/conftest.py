import pytest

import entropy_assets as ea
from entropy_assets.demo import synthetic_loans
from tests.examples import LOANS


@pytest.fixture(scope="session")
def card(loans):
    return ea.fit_scorecard(loans, **LOANS)


@pytest.fixture(scope="session")
def new():
    return synthetic_loans(5000, seed=1)
