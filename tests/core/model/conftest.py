import pytest

from tests.support.model import FakeModel


@pytest.fixture
def model():
    fake = FakeModel()
    yield fake
    fake.close()
