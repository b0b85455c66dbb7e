from tests.pipeline.conftest import _own_folder, command  # noqa: F401
