"""The report as a reader meets it, in headless Chromium."""

import json
import os
import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait
from truth import rng

import lowdim

HOSTILE = [
    "</script><b>",
    '<img src="pixel.png" onerror="document.title = 1">',
    "<a href='other.html'>x</a><br>&amp; %{x} <extra>y</extra>",
    r"$\alpha$ {{ 1 + 1 }} <!-- 北京",
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not both on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = [
        "--headless",
        "--disable-gpu",
        "--enable-unsafe-swiftshader",  # WebGL without a graphics card
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--window-size=1200,1400",
        f"--user-data-dir={tmp_path_factory.mktemp('profile')}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    for flag in flags:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture
def show(browser, tmp_path):
    """Open a report; afterwards, check that it logged no error and asked for nothing else."""
    path = tmp_path / "map.html"

    def show(X, n_components=2, **how):
        lowdim.report(lowdim.ClassicalMDS(n_components).fit(X), X, path, **how)
        browser.get("about:blank")
        browser.get_log("performance")
        browser.get(path.as_uri())
        wait(browser, "#map[data-ready]")

    yield show
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [
        e["params"]["request"] for e in events if e["method"] == "Network.requestWillBeSent"
    ]
    assert {r["url"] for r in requests if not r["url"].startswith("data:")} == {path.as_uri()}


def wait(browser, selector):
    return WebDriverWait(browser, 60, 0.05).until(lambda _: find(browser, selector))[0]


def find(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def hover(browser, row):
    """Move the mouse to where a row is drawn, and return the tip that appears."""
    left, top = browser.execute_script(
        """
        const map = document.getElementById("map"), { xaxis, yaxis } = map._fullLayout;
        map.scrollIntoView({ block: "center" });
        const trace = map.data.find((trace) => trace.customdata.includes(arguments[0]));
        const place = trace.customdata.indexOf(arguments[0]);
        return [xaxis.d2p(trace.x[place]) - xaxis._length / 2,
                yaxis.d2p(trace.y[place]) - yaxis._length / 2];
        """,
        row,
    )
    area = wait(browser, ".nsewdrag")
    ActionChains(browser, 0).move_to_element(find(browser, "#controls")[0]).perform()
    wait(browser, "#tip[hidden]")
    ActionChains(browser, 0).move_to_element_with_offset(area, round(left), round(top)).perform()
    return wait(browser, "#tip:not([hidden])")


def test_hostile_text_shows_as_text_everywhere(browser, show):
    points = np.c_[np.indices((4, 3)).reshape(2, -1).T, rng().random((12, 2)) / 9]
    labels = [*HOSTILE, *"abcdefgh"]
    annotations = {HOSTILE[0]: HOSTILE * 3, HOSTILE[1][:9]: points[:, 0] + points[:, 2]}
    show(points, labels=labels, annotations=annotations, color=HOSTILE[0], image_shape=(2, 2))
    for row, label in enumerate(HOSTILE):
        assert hover(browser, row).text == f"{label}\n{HOSTILE[0]}: {label}"
    assert find(browser, "#tip .thumbnail")[0].size == {"width": 96, "height": 96}
    written = [text.get_property("textContent") for text in find(browser, ".textpoint text")]
    assert sorted(written) == sorted(labels)
    assert [name.text for name in find(browser, "#key span span:last-child")] == sorted(HOSTILE)
    assert HOSTILE[1][:9] in find(browser, "#verdict")[0].text
    assert not find(browser, "main b, main a[href], main img:not([src^='data:']), .textpoint tspan")
    assert all(image.get_property("naturalWidth") for image in find(browser, "figure img"))


def test_a_large_map_zooms_recolours_and_turns(browser, show):
    points = np.r_[rng().normal(size=(5100, 4)), [[9, 9, 0, 0]]] * [4, 3, 2, 1]
    show(points, 3)
    Select(find(browser, "#color")[0]).select_by_visible_text("Error: false neighbours")
    assert hover(browser, 5100).text.startswith("row 5100\nError: false neighbours: ")

    width = "const [low, high] = map._fullLayout.xaxis.range; return high - low"
    before = browser.execute_script(width)
    drag = ActionChains(browser, 0).click_and_hold(wait(browser, ".nsewdrag"))
    drag.move_by_offset(40, 30).move_by_offset(40, 30).release().perform()
    WebDriverWait(browser, 60, 0.05).until(lambda _: browser.execute_script(width) < before / 2)

    Select(find(browser, "#depth")[0]).select_by_visible_text("Dimension 3")
    wait(browser, "#scene canvas")
