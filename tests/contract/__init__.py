"""What every store must do, as tests that each store's own file inherits: see suite.py."""

import pytest

pytest.register_assert_rewrite("tests.contract.suite")
