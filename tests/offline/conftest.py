"""Starts the servers once, and gives each test empty logs and a checkout of its own."""

import os
from pathlib import Path

import pytest

import servers
from project import Project


@pytest.fixture(scope="session", autouse=True)
def started(tmp_path_factory: pytest.TempPathFactory) -> None:
    assert os.getpid() == 1, "start this with run.py"
    servers.start_all(tmp_path_factory.mktemp("world"))


@pytest.fixture(autouse=True)
def world() -> servers.World:
    servers.WORLD.routes, servers.WORLD.requests, servers.WORLD.contacts = {}, [], []
    return servers.WORLD


@pytest.fixture
def project(tmp_path: Path) -> Project:
    return Project(tmp_path)
