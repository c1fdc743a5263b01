"""The neural document models, on a tiny encoder with random weights."""

import importlib.util
import subprocess
import sys

import pytest
from pytest import approx

import textodds
from textodds import Classifier

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("transformers"), reason="needs the extra neural")


@pytest.fixture(scope="module")
def encoder(tickets, tmp_path_factory):
    import torch
    import transformers

    folder, words = tmp_path_factory.mktemp("encoder"), {word for text in tickets[0] for word in text.lower().split()}
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted({word.strip(".,?!") for word in words} - {""})]
    transformers.BertTokenizer(vocab={word: at for at, word in enumerate(vocabulary)}).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 96, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 96}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **shape)).save_pretrained(folder)
    return folder


@needs_torch
@pytest.mark.parametrize("name", ["mlp", "transformer", "auto", "gaussian-nb", "svm"])
def test_train_save_reload_predict_and_explain(tickets, encoder, name, tmp_path):
    model = Classifier(model=name, encoder=None if name == "mlp" else encoder, threads=1).fit(*tickets)
    model.save(tmp_path / "m")
    texts, reloaded = [*tickets[0][:20], "", "未知"], textodds.load(tmp_path / "m")
    assert reloaded.predict_proba(texts) == approx(model.predict_proba(texts))
    assert reloaded.score(*tickets) > 0.45  # of five labels
    why = reloaded.explain(texts[0])
    assert why.bias + sum(item.weight for item in why.evidence) == approx(why.score, abs=1e-3)
    assert str(encoder).encode() not in (tmp_path / "m").read_bytes()


def test_a_missing_extra_gives_the_command_that_installs_it(tmp_path):
    script = "import sys; sys.modules['torch'] = None; from textodds.cli import main; main()"
    arguments = ["train", "example:tickets", "-o", tmp_path / "m", "--model", "mlp"]
    noted = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True).stderr
    assert 'pip install "textodds[neural]"' in noted and "Traceback" not in noted
