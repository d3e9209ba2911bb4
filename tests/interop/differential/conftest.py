def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=30, help="how many random histories to compare")
    parser.addoption("--first-seed", type=int, default=0, help="with --seeds=1, repeats one")
