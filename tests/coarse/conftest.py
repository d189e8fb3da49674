from tests.networks.conftest import coarse, demo, files, observation

__all__ = ["coarse", "demo", "files", "observation"]
