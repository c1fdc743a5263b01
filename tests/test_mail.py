"""Reading mail, the filter, and the delivery recipes as the manual prints them."""

import base64
import gzip
import re
import shutil
import socket
import subprocess
import sys
import tarfile
from email.message import EmailMessage
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from serving import serving

import textodds
from textodds.errors import InputError
from textodds.mail_filter import MailFilter, Verdict, with_verdict
from textodds.readers.message import message_text

ENVELOPE = b"From ann@example.org Mon Jan  1 10:00:00 2024\n"
HAM = b"From: ann@work.example\nSubject: Meeting\n\nThe agenda and minutes are attached.\n"
SPAM = b"From: win@lotto.example\nSubject: Prize\n\nClaim your free cash now! \xa3\xff\n"
STAMP = b"X-Textodds: spam; probability=0.9900"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mail")
    for number in range(30):
        for label, message in (("ham", HAM), ("spam", SPAM)):
            write(folder / label / f"{number}.eml", message + b"%d\n" % number)
    textodds.Classifier(preset="spam").fit(textodds.read([folder / "ham", folder / "spam"])).save(folder / "mail.model")
    return folder / "mail.model"


@pytest.fixture(scope="module")
def mail_filter(model):
    return MailFilter(textodds.load(model).trained, 9)


@pytest.fixture(scope="module")
def service(model):
    with serving(model) as client:
        yield client


def test_labels_come_from_the_names_of_folders_mailboxes_and_maildirs(tmp_path):
    write(tmp_path / "ham" / "1.eml", HAM)
    write(tmp_path / "spam.mbox.gz", gzip.compress(b"\n".join([ENVELOPE + SPAM] * 2)))
    for place in ("cur/1:2,S", "new/2", "tmp/3"):
        write(tmp_path / ".Junk" / place, SPAM)
    data = textodds.read([tmp_path / name for name in ("ham", "spam.mbox.gz", ".Junk")])
    assert list(data.labels) == ["ham", "spam", "spam", "Junk", "Junk"]
    assert list(data.texts) == [message_text(HAM)] + [message_text(SPAM)] * 4


def test_a_body_line_that_starts_with_from_does_not_split_an_mbox(tmp_path):
    mbox = ENVELOPE + HAM + b"\nFrom now on\n>From here\n\n" + ENVELOPE + HAM
    first, _ = textodds.read(write(tmp_path / "ham.mbox", mbox)).texts
    assert first.endswith("From now on\nFrom here")


def test_headers_transfer_encodings_and_character_sets_are_decoded():
    head = b"Subject: =?iso-8859-1?q?caf=E9?=\nContent-Type: text/plain; charset=gb2312\n"
    text = message_text(head + b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes("免费发票".encode("gbk")))
    assert text.startswith("Subject: café\n") and text.endswith("\n\n免费发票")


def test_html_counts_as_it_looks_and_links_and_attachments_become_fields():
    message = EmailMessage()
    page = (
        '<style>p {}</style><p>V<!-- x -->ia<b>gra</b> &amp;<br><a href="http://bank.example@pills.example/">more</a>'
    )
    message.set_content(page, subtype="html")
    message.add_attachment(b"MZ secret", "application", "octet-stream", filename="bill.exe")
    head, body = message_text(message.as_bytes()).split("\n\n")
    assert body.strip() == "Viagra & more"
    assert {"Links: pills.example", "Attachment: application/octet-stream bill.exe"} <= set(head.splitlines())


def test_filler_in_the_plain_part_does_not_mask_an_advert():
    message = EmailMessage()
    message.set_content("The agenda and minutes are attached.\n" * 500)
    message.add_alternative("<p>Claim your free cash now!</p>", subtype="html")
    body = message_text(message.as_bytes()).split("\n\n")[1]
    assert body.endswith("Claim your free cash now!") and len(body) < 250


def test_verdicts_and_marks_of_collection_are_never_learned():
    marks = STAMP + b"\nX-Spam-Flag: YES\nStatus: RO\nDate: 1 Jan 2024\nDelivered-To: trap@example.org\n"
    assert message_text(ENVELOPE + marks + HAM) == message_text(HAM)


def test_a_word_in_a_header_field_is_not_the_same_word_in_the_body():
    texts = ["Subject: cash\n\nhello", "Subject: hello\n\ncash"]
    classifier = textodds.Classifier(model="multinomial-nb", mail=True, calibrate=False).fit(texts, ["spam", "ham"])
    assert classifier.predict(texts).tolist() == ["spam", "ham"]


def test_deeply_nested_parts_are_still_read():
    parts = b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(2000))
    assert "free cash" in message_text(parts + b"\nfree cash\n")


PIECES = [
    *(b"\n", b"\r\n", b" ", b"\0", b"\xff", b"Subject: ", b"=?utf-8?b?", b"=?nope?q?=", b"?=", b"--b\n", b"<a", b"&#9"),
    *(b"Content-Type: multipart/alternative; boundary=b\n", b"Content-Type: text/html; charset=", b"utf-16", b"hex"),
    *(b"Content-Type: message/rfc822\n", b"Content-Transfer-Encoding: base64\n", b"; name*=x''%ff", ENVELOPE),
]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=5), max_size=25).map(b"".join))
def test_any_bytes_pass_through_with_one_header_added(mail_filter, message):
    assert re.subn(rb"(?m)^X-Textodds: \w+; probability=[\d.]+\r?\n", b"", mail_filter.stamped(message)) == (message, 1)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (b"To: a\n\nbody", STAMP + b"\nTo: a\n\nbody"),
        (b"To: a\r\n\r\nbody", STAMP + b"\r\nTo: a\r\n\r\nbody"),
        (ENVELOPE + b"To: a\n\n", ENVELOPE + STAMP + b"\nTo: a\n\n"),
        (b"x-textodds : ham;\n\tfolded\nTo: a\nX-Textodds: ham\n\n", STAMP + b"\nTo: a\n\n"),
        (b"To: a\n\r\nX-Textodds: ham\n\n", STAMP + b"\nTo: a\n\r\n\n"),
        (b"To: a\n\nX-Textodds: quoted\n", STAMP + b"\nTo: a\n\nX-Textodds: quoted\n"),
    ],
)
def test_the_verdict_comes_first_and_replaces_forged_ones(message, expected):
    assert with_verdict(message, Verdict("spam", 0.99)) == expected


def test_the_cut_off_comes_from_the_cost_of_a_false_alarm():
    bayes = textodds.Classifier(model="multinomial-nb", calibrate=False).fit(["cash", "agenda"], ["bad", "good"])
    texts = ["agenda", "cash", "cash " * 3, "cash " * 4, "unseen"]  # Each "cash" doubles the odds.
    for cost, expected in ((9, "ham unsure unsure spam unsure"), (3, "ham unsure spam spam unsure")):
        assert [verdict.label for verdict in MailFilter(bayes.trained, cost, "bad").verdicts(texts)] == expected.split()
    with pytest.raises(InputError, match="--spam-label"):
        MailFilter(bayes.trained, 9)


@pytest.mark.parametrize(("arguments", "output"), [(["missing"], SPAM), (["damaged"], SPAM), (["m", "--typo"], b"")])
def test_a_failure_exits_75_so_that_delivery_is_retried(model, tmp_path, arguments, output):
    write(tmp_path / "damaged", model.read_bytes()[:-9])
    command = [sys.executable, "-m", "textodds", "filter", *arguments]
    done = subprocess.run(command, input=SPAM, capture_output=True, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (75, output)
    assert done.stderr and b"Traceback" not in done.stderr


def test_the_service_stamps_as_the_filter_does(service, mail_filter):
    assert service.post("/filter", content=SPAM).content == mail_filter.stamped(SPAM)
    assert service.post("/filter", content=b"").status_code == 422


def deliver(home, message, port=None):
    """procmail's exit status under the manual's recipe or, given a port, the one that goes through the service."""
    if not (shutil.which("procmail") and shutil.which("curl")):
        pytest.skip("needs procmail and curl: run .ci/install-mail")
    manual = (Path(__file__).parents[1] / "docs" / "mail.md").read_text()
    recipe, through_service = re.findall(r"(?s)```procmail\n(.*?)```", manual)
    if port:
        recipe = through_service.replace("8000", str(port)) + recipe.partition("\n\n")[2]
    (home / "Maildir").mkdir(exist_ok=True)
    settings = f"HOME={home}\nSHELL=/bin/sh\nPATH={Path(sys.executable).parent}:$PATH\nDEFAULT={home}/Maildir/\n"
    rules = write(home / "procmailrc", (settings + recipe).encode())
    return subprocess.run(["procmail", "-m", rules], input=message, cwd=home, capture_output=True).returncode


def delivered(folder):
    return [file.read_bytes().rstrip(b"\n") for file in folder.glob("new/*")]


@pytest.mark.parametrize("route", ["command", "service"])
def test_procmail_files_spam_apart(model, mail_filter, tmp_path, route, request):
    shutil.copy(model, tmp_path)
    port = request.getfixturevalue("service").base_url.port if route == "service" else None
    assert [deliver(tmp_path, message, port) for message in (b"X-Textodds: spam\n" + HAM, SPAM)] == [0, 0]
    assert delivered(tmp_path / "Maildir") == [mail_filter.stamped(HAM).rstrip(b"\n")]
    assert delivered(tmp_path / "Maildir" / ".Junk") == [mail_filter.stamped(SPAM).rstrip(b"\n")]


def test_procmail_defers_without_the_model_or_the_service(tmp_path):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        assert [deliver(tmp_path, HAM, port) for port in (None, not_listening.getsockname()[1])] == [75, 75]
    assert not list(tmp_path.glob("Maildir/**/new/*"))


def test_real_mail_is_sorted_and_passes_through_unchanged(corpora):
    with tarfile.open(corpora / "spamassassin" / "messages.tar.xz") as archive:
        files = [member for member in archive if member.isfile()][::5]
        messages = [archive.extractfile(member).read() for member in files]
    texts, labels = list(map(message_text, messages)), np.array([member.name.split("/")[-3] for member in files])
    classifier = textodds.Classifier(preset="spam").fit(texts[::2], labels[::2])
    assert classifier.score(texts[1::2], labels[1::2]) > 0.97
    for message in messages:
        assert re.sub(re.escape(STAMP) + rb"\r?\n", b"", with_verdict(message, Verdict("spam", 0.99))) == message
