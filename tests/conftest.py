# ruff: noqa: E402
from logitbook.startup import start_quickly

start_quickly()

import os
import threading
from contextlib import closing
from itertools import filterfalse

import pytest
import torch
from playwright.sync_api import sync_playwright
from support import copy_checkout, logitbook

from autograder import reference
from autograder.catalog import exercises
from autograder.judge import Judge
from autograder.runner import Runner
from benchmarks.browser import launch
from logitbook.serving import site_server

# The workers fill the cores already, and spare threads would spin against each other.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def runner():
    with closing(Runner()) as runner:
        yield runner


@pytest.fixture(scope="session")
def judge(runner):
    """Shared, because it remembers what the book's references and mistakes do."""
    return Judge(runner)


@pytest.fixture(scope="session", params=[None, "a course's secret"], ids=["public", "hidden"])
def any_judge(judge, runner, request):
    return Judge(runner, request.param) if request.param else judge


@pytest.fixture(scope="session")
def verdict_on(judge):
    """The public cases' verdict on the exercise of that name, given a notebook's cells."""

    def verdict_on(name, *cells, judge=judge):
        exercise = exercises()[name]
        return judge.verdict(exercise, reference.answer_in(list(cells), exercise))

    return verdict_on


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, closing(launch(playwright)) as browser:
        yield browser


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    checkout = copy_checkout(tmp_path_factory.mktemp("checkout"))
    result = logitbook("build", cwd=checkout)
    assert result.returncode == 0, result.stderr
    assert f"The site is in {checkout / '_build/html'}" in result.stdout
    assert "Left out" not in result.stdout
    return checkout


@pytest.fixture(scope="session")
def address(checkout):
    """Under a sub-path, as GitHub Pages serves a project."""
    (checkout / "index.html").touch()
    with site_server(checkout, 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert server.server_address[0] == "127.0.0.1"
        yield f"http://127.0.0.1:{server.server_port}/_build/html"
        server.shutdown()


@pytest.fixture
def page(browser, address):
    """A phone-sized page that fails its test on any error or outside request."""
    trouble = []

    def refuse(route):
        trouble.append(route.request.url)
        route.abort()

    with closing(browser.new_page(viewport={"width": 390, "height": 800})) as page:
        page.route(lambda url: not url.startswith(address), refuse)
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("response", lambda response: response.ok or trouble.append(response.url))
        yield page
    assert trouble == []


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one worker: the site's, the judge's, or a file's."""
    # The two longest start first, and the filler keeps both workers busy to the end.
    items.sort(key=lambda item: not {"checkout", "work"} & set(item.fixturenames))
    items.sort(key=is_filler)
    for item in filterfalse(is_filler, items):
        shared = [name for name in ("checkout", "judge") if name in item.fixturenames]
        item.add_marker(pytest.mark.xdist_group(shared[0] if shared else item.path.stem))


def is_filler(item):
    return item.get_closest_marker("filler") is not None
