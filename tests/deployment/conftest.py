import pytest
from deployment.servers import Cluster
from fake_edgar import sec  # noqa: F401
from training.conftest import encoder, extra  # noqa: F401


@pytest.fixture
def host(tmp_path):
    """The host's disk."""
    (tmp_path / "host").mkdir()
    return tmp_path / "host"


@pytest.fixture
def cluster(tmp_path, host):
    with Cluster(tmp_path / "cluster", host) as started:
        yield started
