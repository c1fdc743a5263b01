"""The HTTP service and its page."""

import asyncio
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx
from serving import serving, wait_for

import textodds

pytest.importorskip("fastapi", reason='needs the extra: pip install "textodds[serve]"')

from textodds.serve import bodies
from textodds.serve.batching import Batcher

TEXTS = ["I was charged twice, please refund me", "I forgot my password", "", "退款 \ud83d"]
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def tickets():
    data = textodds.read("example:tickets")
    return textodds.Classifier(model="svm").fit(data.texts, data.labels)


@pytest.fixture(scope="module")
def path(tickets, tmp_path_factory):
    tickets.save(path := tmp_path_factory.mktemp("service") / "tickets.model")
    return path


@pytest.fixture(scope="module")
def client(path):
    with serving(path) as client:
        yield client


@pytest.fixture
def swap(client, path, tickets):
    """Puts another model in service for one test."""

    def put(model):
        loads = client.get("/info").json()["loads"]
        model.save(path)
        return wait_for(client, lambda info: info["loads"] > loads)

    yield put
    put(tickets)


def ask(client, route, **body):
    response = client.post(route, content=json.dumps(body))
    assert response.status_code == 200, response.text
    return response.json()


def bayes(*labels, **fitting):
    texts = ["refund my money", "reset my password"]
    return textodds.Classifier(model="multinomial-nb", calibrate=False).fit(texts, labels, **fitting)


def test_it_listens_on_loopback_and_describes_itself(client, tickets):
    assert client.base_url.host == "127.0.0.1"
    assert client.get("/health").json() == {"status": "ok"}
    assert client.get("/info").json()["labels"] == tickets.classes_.tolist()
    paths = client.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/predict", "/decide", "/explain", "/filter", "/health", "/info"}
    assert paths["/predict"]["post"]["requestBody"]["content"]["application/json"]["schema"]["required"] == ["texts"]


@pytest.mark.parametrize("copies", [0, 1, bodies.MAX_TEXTS // len(TEXTS)])
def test_predictions_are_the_librarys(client, tickets, copies):
    found = ask(client, "/predict", texts=TEXTS * copies)["predictions"]
    assert [one["label"] for one in found] == tickets.predict(TEXTS).tolist() * copies
    assert [one["probability"] for one in found] == approx(tickets.predict_proba(TEXTS).max(axis=1).tolist() * copies)


def test_decisions_are_the_librarys(client, tickets):
    first, second = tickets.classes_[:2]
    options = {"precision": 0.9, "costs": {first: {second: 50}}, "top": 2}
    found = ask(client, "/decide", texts=TEXTS, **options)["decisions"]
    assert found == json.loads(json.dumps([one._asdict() for one in tickets.decide(TEXTS, **options)]))
    assert found[2]["label"] is None


def test_explanations_are_the_librarys(client, tickets):
    label = tickets.classes_[-1]
    assert ask(client, "/explain", text=TEXTS[0], label=label) == tickets.explain(TEXTS[0], label).to_dict()


@pytest.mark.parametrize(
    ("route", "body", "status", "said"),
    [
        ("/predict", b"", 400, "not valid JSON"),
        ("/predict", b'{"texts": ["a"', 400, "not valid JSON"),
        ("/predict", b'{"texts": ["\xff"]}', 400, "not valid JSON"),
        ("/predict", b"[" * 100_000, 400, "not valid JSON"),
        ("/predict", b'["a"]', 422, '"texts"'),
        ("/predict", b'{"text": "a"}', 422, "texts"),
        ("/predict", b'{"texts": "a"}', 422, "list"),
        ("/predict", b'{"texts": ["a", null]}', 422, "texts.1"),
        ("/predict", b'{"texts": ["a"], "\\ud800": 1}', 422, ""),
        ("/predict", b'{"texts": ["a"], "numbers": {"age": [1]}}', 422, "without numeric columns"),
        ("/predict", b'{"texts": ["a"], "numbers": {}}', 422, "Numeric columns"),
        ("/predict", json.dumps({"texts": [""] * (bodies.MAX_TEXTS + 1)}), 413, "10,001 texts"),
        ("/predict", b" " * (bodies.MAX_JSON_BYTES + 1), 413, "8,388,608 bytes"),
        ("/predict", [b" " * 2**20] * 9, 413, "8,388,608 bytes"),
        ("/decide", b'{"texts": ["a"], "precison": 0.9}', 422, "precison"),
        ("/decide", b'{"texts": ["a"], "precision": 95}', 422, "below 1"),
        ("/decide", b'{"texts": ["a"], "precision": NaN}', 422, "finite"),
        ("/decide", b'{"texts": ["a"], "costs": "costs.csv"}', 422, "dictionary"),
        ("/explain", b'{"text": "a", "label": "\\ud800"}', 422, "not a label"),
        ("/explain", json.dumps({"text": "a" * bodies.MAX_EXPLAINED_BYTES}), 413, "limit"),
        ("/filter", b"Subject: hello\n\nhello", 422, "--spam-label"),
        ("/tickets.model", b"", 404, "Not Found"),
    ],
    ids=lambda value: f"{value!s:.30}" if not isinstance(value, list) else "chunked",
)
def test_a_bad_request_is_told_why(client, route, body, status, said):
    response = client.post(route, content=iter(body) if isinstance(body, list) else body)
    assert response.status_code == status
    assert said in response.json()["detail"]


def test_requests_that_arrive_together_share_one_call_and_get_their_own_answers():
    calls = []

    def predict(texts):
        calls.append(texts)
        return [text.upper() for text in texts]

    async def together():
        batcher = Batcher(predict)
        batcher.submit(["gone"]).cancel()
        return await asyncio.gather(*map(batcher.submit, (["a"], [], ["b", "c"])))

    assert asyncio.run(together()) == [["A"], [], ["B", "C"]]
    assert calls == [["a", "b", "c"]]


def test_a_replaced_model_is_picked_up_without_dropping_a_request(client, tickets, swap):
    started, done = threading.Barrier(5, timeout=60), threading.Event()

    def label():
        return ask(client, "/predict", texts=TEXTS[:1])["predictions"][0]["label"]

    def keep_asking():
        seen = [label()]
        started.wait()
        while not done.is_set():
            seen.append(label())
        return list(dict.fromkeys([*seen, label()]))

    with ThreadPoolExecutor(4) as pool:
        callers = [pool.submit(keep_asking) for _ in range(4)]
        try:
            started.wait()
            swap(bayes(1, 0))
        finally:
            done.set()
    assert [caller.result() for caller in callers] == [[tickets.predict(TEXTS)[0], 1]] * 4


def test_a_damaged_or_missing_file_is_refused_while_the_old_model_serves_on(client, path, swap):
    before = ask(client, "/predict", texts=TEXTS)
    path.write_bytes(path.read_bytes()[:-100])
    wait_for(client, lambda info: "damaged" in str(info["refusal"]))
    assert ask(client, "/predict", texts=TEXTS) == before
    path.unlink()
    wait_for(client, lambda info: "No such file" in str(info["refusal"]))
    assert ask(client, "/predict", texts=TEXTS) == before
    assert swap(bayes("a", "b"))["refusal"] is None


def test_several_labels_come_as_lists_and_numeric_columns_are_taken(client, swap):
    swap(bayes(["money", "urgent"], ["login"]))
    assert ask(client, "/predict", texts=["refund money"])["predictions"][0]["label"] == ["money", "urgent"]
    swap(bayes("young", "old", numbers={"age": [20, 70]}))
    found = ask(client, "/predict", texts=["my", "my", "refund"], numbers={"age": [70, 20, None]})["predictions"]
    assert [one["label"] for one in found] == ["old", "young", "young"]
    assert "age" in client.post("/predict", json={"texts": ["my"]}).json()["detail"]


def test_a_port_in_use_is_one_message(client, path):
    command = [sys.executable, "-m", "textodds", "serve", path, "--port", str(client.base_url.port)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "--port" in done.stderr and "Traceback" not in done.stderr


def test_the_page_follows_typing_offline_and_keeps_text_as_text(client, browser, swap):
    from playwright.sync_api import expect

    swap(bayes("money", MARKUP))
    page, requested, errors = browser.new_page(), [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(str(client.base_url))
    page.keyboard.type("😀😀 refund")
    expect(page.locator("mark")).to_have_text(["refund"])
    expect(page.locator("#labels button")).to_have_text(["money66.7%", f"{MARKUP}33.3%"])
    page.fill("#text", f"{MARKUP} password")
    expect(page.locator("#answer")).to_have_text(f"Answer: {MARKUP}")
    expect(page.locator("#marked")).to_have_text(f"{MARKUP} password")
    page.get_by_role("button", name="money").click()
    expect(page.locator("#case")).to_have_text("For and against money")
    assert page.locator("img").count() == 0
    page.fill("#text", "")
    expect(page.locator("#results")).to_be_hidden()
    assert not errors
    assert all(url.startswith(str(client.base_url)) for url in requested)
