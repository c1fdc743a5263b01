"""The pages, as Chromium shows them."""

import numpy as np
import pytest

import textodds
from textodds import Classifier
from textodds.report import explanation_page, features_page

SCRIPT = "</title></style></svg>\"'><script>document.title='ran'</script><img src=x.png onerror=document.title='ran'>"


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from a file, and afterwards checks that it asked for nothing else and raised no complaint."""
    page, requests, complaints = browser.new_page(viewport={"width": 1280, "height": 900}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda event: complaints.append(event))
    path = tmp_path / "page.html"

    def opened(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert requests == [path.as_uri()]
    assert not complaints


def made_up(labels, rows_each=8):
    """Each label has a word of its own, and every fifth test row has the next label's."""
    count = len(labels)
    texts = [f"word{row % count} filler{row // count}" for row in range(count * rows_each)]
    tests = [f"word{(row + (row % 5 == 0)) % count} new{row}" for row in range(count * rows_each)]
    return Classifier(model="multinomial-nb").fit(texts, labels * rows_each), tests, labels * rows_each


def hostile_model():
    return Classifier(model="multinomial-nb", tokens="whitespace").fit([f"{SCRIPT} a", "b c"] * 3, [SCRIPT, "ok"] * 3)


@pytest.mark.parametrize("kind", ["evaluation", "explanation", "features", "notebook"])
def test_texts_and_labels_stay_text(show, kind):
    model = hostile_model()
    html = {
        "evaluation": lambda: textodds.html_report(
            model, [SCRIPT, "b", "c"], ["ok", SCRIPT, SCRIPT + "2"], title=SCRIPT
        ),
        "explanation": lambda: explanation_page([model.explain(SCRIPT)], SCRIPT),
        "features": lambda: features_page(model.top_features(), SCRIPT),
        "notebook": lambda: model.explain(SCRIPT)._repr_html_(),
    }[kind]()
    page = show(html)
    assert page.locator("script, img, [onerror], [src]").count() == 0
    assert page.title() == ("" if kind == "notebook" else SCRIPT)
    assert page.inner_text("body").count(SCRIPT) >= 2


def test_the_page_shows_the_figures_plots_and_mistakes(show):
    model, texts, labels = made_up(["left", "right"], 20)
    page = show(textodds.html_report(model, texts, labels, costs={("left", "right"): 3}))
    assert "32 of 40" in page.inner_text(".lead")
    cards = page.locator(".card b").all_inner_texts()
    assert (cards[:2], cards[-1]) == (["80.0%", "50.0%"], "0.4")
    assert page.locator(".heat .count").all_text_contents() == ["16", "4", "4", "16"]
    assert page.locator("svg.plot").count() == 3
    assert page.locator(".mistake").count() == 8
    mistake = page.locator(".mistake", has_text="word1 new0")
    assert mistake.locator(".tag").all_inner_texts() == ["left", "right"]
    assert mistake.locator("mark").evaluate("mark => mark.style.background").startswith("rgba(234, 88, 12")
    assert "word0" in page.locator("#labels tr", has_text="left").inner_text()


@pytest.mark.parametrize(
    ("count", "name"),
    [(2, "{}"), (20, "MOBILE_PAYMENTS_{}"), (77, "card_payment_wrong_exchange_rate_{}"), (12, "售后服务投诉{}")],
)
def test_the_heat_map_is_legible(show, count, name):
    page = show(textodds.html_report(*made_up([name.format(at) for at in range(count)])))
    boxes = np.array(
        page.eval_on_selector_all(
            ".heat, .heat .name",
            "all => all.map(one => one.getBoundingClientRect()).map(box => [box.left, box.top, box.right, box.bottom])",
        )
    )
    frame, names = boxes[0], boxes[1:]
    assert len(names) == 2 * count
    assert (names[:, :2] >= frame[:2] + 12).all() and (names[:, 2:] <= frame[2:] + 1).all()
    heights = names[::2, 3] - names[::2, 1]
    assert heights.min() >= 11 and np.diff(names[::2, 1]).min() >= 0.85 * heights.max()
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_chinese_is_drawn_with_real_glyphs(show):
    model = Classifier(model="multinomial-nb").fit(["房间很干净", "服务太差了"] * 3, ["好评", "差评"] * 3)
    page = show(textodds.html_report(model, ["很干净", "太差了"], ["差评", "差评"]))
    assert page.locator(".mistake mark").all_inner_texts() == ["很干净"]
    # Missing glyphs would all be the same box.
    pictures = page.evaluate(
        """() => [..."好差"].map(character => {
            const pen = document.createElement("canvas").getContext("2d");
            pen.font = getComputedStyle(document.body).font;
            pen.fillText(character, 10, 30);
            return pen.canvas.toDataURL();
        })"""
    )
    assert pictures[0] != pictures[1]


def test_multi_label_page(show):
    model = Classifier(model="multinomial-nb").fit(["aa", "bb", "aa bb", "cc"] * 9, [["a"], ["b"], ["a", "b"], []] * 9)
    page = show(textodds.html_report(model, ["aa", "bb", "aa bb", "cc"], [["a"], ["a"], ["a", "b", "new"], []]))
    assert "2 of 4" in page.inner_text(".lead")
    assert page.locator("#confusion td").all_inner_texts()[:3] == ["a", "b", "1"]
    assert page.locator(".mistake").first.locator(".tag").all_inner_texts() == ["a", "b"]
    assert "never learned" in page.inner_text(".notes")


@pytest.mark.parametrize(
    ("training", "texts", "labels"),
    [
        ([0, 1], ["aa"], [0]),
        ([0, 1], ["", "zz"], [1, 1]),
        ([False, True], ["aa", "bb", "aa"], [True, False, None]),
        ([["a"], []], ["bb"], [[]]),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_degenerate_test_sets_give_a_clean_page(show, training, texts, labels):
    html = textodds.html_report(Classifier(model="multinomial-nb").fit(["aa", "bb"] * 3, training * 3), texts, labels)
    assert not {"nan", "None", "inf"} & set(show(html).inner_text("body").replace("%", " ").split())
