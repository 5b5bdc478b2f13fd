"""`logitbook train`, and the model that the book ships."""

import json

import pytest
import safetensors.torch
import torch
from support import ROOT, contents, training_interrupted_at

from autograder.errors import UserError
from logitbook import FABLE, cli, course_model, load_model, save_model
from logitbook import reference as book
from logitbook.models import learner, text, train
from logitbook.models.folder import COURSE_MODEL


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The real command, on batches small enough for a test."""
    monkeypatch.setattr(train, "BATCH", 2)
    monkeypatch.setattr(train, "REPORTED_SHARES", (0.1, 0.5, 1))
    monkeypatch.setattr(learner, "bfloat16_is_faster", lambda _: False)
    (tmp_path / "text").mkdir()
    (tmp_path / "text/book.txt").write_text(text.book_text()[:20_000], encoding="utf-8")

    def run(out, *options):
        paths = ["--text", tmp_path / "text", "--out", tmp_path / out]
        return cli.main(
            list(map(str, ["train", *paths, "--device", "cpu", "--steps", 20, *options]))
        )

    return run


def test_it_learns_and_an_interrupted_run_ends_with_the_same_weights(run, tmp_path, capsys):
    assert run("whole") == 0
    record = json.loads((tmp_path / "whole/training.json").read_text())
    first, _, last = (report["held_out_loss"] for report in record["reports"])
    assert last < first - 0.5
    assert record["int8"]["held_out_loss"] == pytest.approx(last, abs=0.01)
    tensors = safetensors.torch.load_file(tmp_path / "whole/model.safetensors")
    assert {t.dtype for t in tensors.values() if t.dim() == 2} == {torch.int8}

    with training_interrupted_at(14):
        assert run("broken") == 130
    assert run("broken", "--vocab-size", 300) == 2
    assert "unfinished run with other text or options" in capsys.readouterr().err
    assert run("broken") == 0
    assert "Resuming after step 10." in capsys.readouterr().out
    whole, resumed = (tmp_path / out / "model.safetensors" for out in ("whole", "broken"))
    assert whole.read_bytes() == resumed.read_bytes()

    before = contents(tmp_path / "whole")
    assert run("whole") == 2
    assert contents(tmp_path / "whole") == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no .txt or .md file"),
        (b" \r\n", "it is empty"),
        (b"Once upon a time.", "only 17 characters"),
        (FABLE.encode("utf-16") * 30, "book.txt is not UTF-8"),
        ("caf\xe9 ".encode("latin-1") * 3000, "book.txt is not UTF-8"),
        (b"The same line.\n\n" * 1000, "repeats itself"),
    ],
    ids=["none", "empty", "short", "utf-16", "latin-1", "repeated"],
)
def test_bad_text_is_refused_before_any_training(content, cause, run, tmp_path, capsys):
    path = tmp_path / "text/book.txt"
    path.unlink() if content is None else path.write_bytes(content)
    assert run("out") == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_text_saved_on_windows_or_a_mac_reads_the_same(tmp_path):
    clean = "\n\n".join(f"Tale {number}.\n{FABLE}" for number in range(40))
    (tmp_path / "TALES.TXT").write_bytes(clean.replace("\n", "\r\n").encode("utf-8-sig") + b"\r\n")
    (tmp_path / "._TALES.TXT").write_bytes(b"\0\5\26\7")
    assert text.read_texts(tmp_path) == [clean]


def test_whole_tales_are_held_out():
    tales = [f"Tale {number}.\n{FABLE}" for number in range(100)]
    training, held_out = (part.split("\n\n") for part in text.hold_out(["\n\n".join(tales * 2)]))
    assert set(training) | set(held_out) == set(tales)
    assert not set(training) & set(held_out)


def test_a_saved_model_opens_as_it_was_and_a_damaged_one_says_so(tmp_path):
    config = book.TransformerConfig(vocab_size=257)
    model, ids = book.TransformerModel(config), torch.tensor([[256, 3]])
    save_model(tmp_path, model, config, [(97, 32)])
    loaded = load_model(tmp_path)
    assert loaded.model(ids).equal(model(ids))
    assert (loaded.config, loaded.merges) == (config, [(97, 32)])
    (tmp_path / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(UserError, match="damaged"):
        load_model(tmp_path)


def test_the_course_model_is_as_its_card_says():
    model, _, merges = course_model()
    assert sum(weight.numel() for weight in model.parameters()) == 1_852_544
    ids = torch.tensor(book.bpe_encode(FABLE, merges))
    assert learner.bits_per_byte(learner.mean_loss(model, ids), ids, FABLE) < 1.2
    record = json.loads((COURSE_MODEL / "training.json").read_text())
    card = (ROOT / "book/course_model.md").read_text(encoding="utf-8")
    for scores in (record["reports"][-1], record["int8"]):
        assert f"| {scores['held_out_loss']:.4f} | {scores['bits_per_byte']:.4f} |" in card
    assert record["int8"]["bits_per_byte"] <= 1.45
