"""What only a real CUDA device can show. These need no browser, so `--noconftest` will do."""

import copy
import json
import re

import pytest
import torch
from support import RIGHT, randomised, training_interrupted_at

from autograder import reference
from autograder.catalog import exercises
from autograder.judge import Judge
from autograder.probes import standard
from autograder.probing import run_job
from logitbook import cli, course_model, load_model
from logitbook import reference as book
from logitbook.models import learner, text

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs cuda")

CONFIG = book.TransformerConfig(hidden_size=32)
NAMES_A_DEVICE = re.compile(r", device=[\w.]+|\.to\([\w.]+\.device\)")


def plain():
    return book.TransformerModel(CONFIG)


def with_layers(name, make):
    model = plain()
    for block in model.blocks:
        setattr(block, name, make())
    return model


def grouped():
    return with_layers("attention", lambda: book.GroupedQueryAttention(CONFIG, 2, qk_norm=True))


MODELS = {
    "plain": plain,
    "grouped": grouped,
    "int8": lambda: book.with_int8(with_layers("ffn_norm", torch.nn.Identity)),
    "stretched": lambda: book.stretched(plain(), book.ntk_rope(8, 64, 1e4, 2), [3, 9]),
    "latent": lambda: with_layers("attention", lambda: book.MultiHeadLatentAttention(CONFIG, 6, 4)),
    "experts": lambda: with_layers("feed_forward", lambda: book.MixtureOfExperts(32, 8, 4, 2)),
    "gpt": lambda: book.GPT2(CONFIG, 4),
    "2017": lambda: book.EncoderDecoder(CONFIG),
    "t5": lambda: book.T5(book.T5Config(32, 8, 2, 4, 5, 1, 1)),
}


@pytest.mark.parametrize("name", MODELS)
def test_each_design_gives_the_cpus_logits_and_gradients(name):
    torch.manual_seed(0)
    model, ids = randomised(MODELS[name]()), torch.randint(32, (2, 21))

    def on(device):
        moved, all_ids = copy.deepcopy(model).to(device), ids.to(device)
        logits = moved(*[all_ids[:, :-1]] * (2 if name in ("2017", "t5") else 1))
        if name == "int8":  # the CPU's kernel has no gradient
            return [logits]
        book.next_token_loss(logits, all_ids).backward()
        return [logits, *(weight.grad for weight in moved.parameters())]

    tolerance = 0.1 if name == "int8" else 1e-4  # and it works in bfloat16
    torch.testing.assert_close(on("cuda"), on("cpu"), atol=tolerance, rtol=0, check_device=False)


@pytest.mark.parametrize(
    ("make", "layer"), [(plain, book.CachedSelfAttention), (grouped, book.CachedGroupedAttention)]
)
def test_a_cache_changes_no_logit(make, layer):
    torch.manual_seed(0)
    model, ids = randomised(make()).cuda(), torch.randint(32, (2, 9)).cuda()
    reader = book.with_cache(model, CONFIG, layer)
    logits = torch.cat([reader(part) for part in ids.split([5, 1, 3], dim=1)], dim=1)
    torch.testing.assert_close(logits, model(ids), atol=1e-4, rtol=0)


def test_the_course_model_writes_what_it_does_on_the_cpu():
    model, config, merges = course_model()
    ids = torch.tensor([book.bpe_encode("Once upon a time", merges)])
    expected = book.generate(model, ids, 30, config.max_seq_len, 0)
    assert book.generate(model.cuda(), ids.cuda(), 30, config.max_seq_len, 0).cpu().equal(expected)


def device_findings(exercise, source):
    trials = run_job(Judge(run_job).job(exercise, source)).trials
    seen = [observation for trial in trials for observation in trial.observations]
    return [each.value for each in seen if each.advice == standard.WRONG_DEVICE]


@pytest.mark.parametrize("name", exercises())
def test_the_checks_stand_in_for_a_gpu_agrees_with_a_real_one(name, monkeypatch):
    """On right answers, and on each with one mention of a device taken out."""
    exercise = exercises()[name]
    right = [reference.definition(exercise), *RIGHT[name]]
    forgetful = [
        source[: found.start()] + source[found.end() :]
        for source in right
        for found in NAMES_A_DEVICE.finditer(source)
    ]
    sources = [reference.answer_in([each], exercise).source for each in right + forgetful]
    on_meta = {source: device_findings(exercise, source) for source in sources}
    monkeypatch.setattr(standard, "OTHER_DEVICE", "cuda")
    assert {source: device_findings(exercise, source) for source in sources} == on_meta


def test_training_is_interrupted_and_resumed_and_the_model_opens_on_the_cpu(tmp_path, capsys):
    (tmp_path / "book.txt").write_text(text.book_text(), encoding="utf-8")
    out = tmp_path / "out"
    command = ["train", "--text", str(tmp_path), "--out", str(out), "--steps", "100"]

    with training_interrupted_at(55):
        assert cli.main(command) == 130
    assert cli.main(command) == 0
    assert "Resuming after step 50." in capsys.readouterr().out
    record = json.loads((out / "training.json").read_text())
    assert record["device"] == torch.cuda.get_device_name()
    model, _, merges = load_model(out)
    held_out = torch.tensor(book.bpe_encode(text.hold_out(text.read_texts(tmp_path))[1], merges))
    loss = learner.mean_loss(model, held_out)
    assert loss == pytest.approx(record["int8"]["held_out_loss"], abs=1e-3)
    assert loss < record["reports"][0]["held_out_loss"] - 0.5
