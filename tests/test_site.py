"""`logitbook build`: its editions, its cache, and what it refuses."""

import pytest
from lxml import html
from support import edited, logitbook, solution_lines

from autograder.catalog import lessons
from autograder.errors import UserError
from logitbook.site import build

GRADED = "_build/cache/*/*/solved.ipynb"


def test_a_cpu_record_is_called_one(checkout):
    has_gpu_record = any(p.stem != "cpu" for p in (checkout / "book/timing").glob("*.json"))
    page = (checkout / "_build/html/10_gpu_timing.html").read_text()
    assert ("no GPU run is recorded" in page) != has_gpu_record


def test_kernels_share_the_cores_and_none_is_started_after_a_failure(monkeypatch, tmp_path):
    names, threads_of, faulty = list(lessons()), {}, set()

    class FakeGrading:
        def __init__(self, lesson, *_):
            self.lesson, self.folder = lesson, tmp_path / lesson

        def finish(self, threads):
            threads_of[self.lesson] = threads
            if self.lesson in faulty:
                raise UserError(self.lesson)
            self.folder.mkdir(exist_ok=True)

    def grade(cores):
        threads_of.clear()
        monkeypatch.setattr(build, "CORES", cores)
        build._grade_lessons({name: [] for name in names})

    monkeypatch.setattr(build, "Grading", FakeGrading)
    grade(cores=4)
    assert threads_of == dict.fromkeys(names, 1)
    (tmp_path / names[7]).rmdir()
    grade(cores=4)
    assert threads_of[names[7]] == 4
    faulty.add(names[2])
    with pytest.raises(UserError, match=names[2]):
        grade(cores=1)
    assert list(threads_of) == names[:3]


def all_text(site):
    files = [path for path in site.rglob("*") if path.suffix not in {".png", ".woff2", ".ttf"}]
    texts = {path: path.read_text(errors="ignore") for path in files if path.is_file()}
    return "".join(
        html.fromstring(text).text_content() if path.suffix == ".html" else text
        for path, text in texts.items()
    )


def test_an_edited_lesson_is_never_stale(checkout):
    with edited(checkout / "book/05_weighted_values.md", "of each?", "of each, exactly?"):
        assert logitbook("build", "--out", "edited", cwd=checkout).returncode == 0
    assert "exp(89) = inf" in (checkout / "edited/05_weighted_values.html").read_text("utf-8")
    for name in ("05_weighted_values.html", "notebooks/05_weighted_values.ipynb", "searchindex.js"):
        assert "of each, exactly?" in (checkout / "edited" / name).read_text(encoding="utf-8")


def refusal(checkout, path, old, new):
    index = checkout / "_build/html/index.html"
    published, graded = index.stat().st_mtime_ns, set(checkout.glob(GRADED))
    with edited(checkout / path, old, new):
        result = logitbook("build", cwd=checkout)
    assert result.returncode == 2
    assert result.stderr.endswith("Nothing was published.\n")
    assert index.stat().st_mtime_ns == published
    assert graded == set(checkout.glob(GRADED)) != set()
    return result.stderr


BAD_HTML = r'Bad: $\frac{1$, $\nosuch x$, <a href="lost.html">raw</a>, <img src="https://example.org/a.png">'


@pytest.mark.parametrize(
    ("path", "old", "new", "causes"),
    [
        ("solutions/transformer_model.py", "+ self.eps", "- self.eps", ["disagrees with book/02_"]),
        ("solutions/transformer_model.py", "def softmax(x", "def softmax((x", ["py, line"]),
        ("solutions/timing.py", "max(", "min(", ["disagrees with book/10_"]),
        ("book/18_real_weights.md", "len(tensors) == 29", "len(tensors) == 2", ["with book/18_"]),
        ("chapters/02_rmsnorm.ipynb", "# YOUR CODE HERE", "return x", ["edited by hand"]),
        (
            "book/setup.md",
            "## Install",
            f"{BAD_HTML}\n\nHalf a $x^2",
            [
                "end of input",
                r"render: \nosuch",
                "lost.html leads",
                "outside the site",
                "not closed",
            ],
        ),
        ("book/01_embeddings.md", "print(ids)", "print(idz)", ["01_embeddings fails", "NameError"]),
        ("book/01_embeddings.md", "{figure} model_tour", "{figure} tour", ["no figure called"]),
    ],
)
def test_a_faulty_book_is_not_published(path, old, new, causes, checkout):
    message = refusal(checkout, path, old, new)
    assert [cause for cause in causes if cause not in message] == [], message


def test_dead_links_are_refused_each_time_that_they_are_left_in(checkout):
    for _ in range(2):
        message = refusal(checkout, "book/setup.md", "## Install", "[a](gone.md) [b](index.md#no)")
        assert ("gone" in message, "'no'" in message) == (True, True), message


# These come last, because they empty the cache of graded lessons.
def test_an_edition_without_solutions_or_network_for_a_repository(checkout, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    with edited(checkout / "_config.yml", 'url: ""', "url: https://github.com/some/book.git"):
        result = logitbook("build", "--no-solutions", "--out", "bare", cwd=checkout, env=offline)
    assert result.returncode == 0, result.stderr
    full, bare = all_text(checkout / "_build/html"), all_text(checkout / "bare")
    assert all(line in full for line in solution_lines())
    assert [line for line in solution_lines() if line in bare] == []

    assert result.stdout.count("Left out the demo at book/") == 5
    assert ("Skipped: " in full, "Skipped: google-t5/t5-small" in bare) == (False, True)
    colab = "https://colab.research.google.com/github/some/book/blob/main/chapters/03_rope.ipynb"
    pages = [(checkout / site / "03_rope.html").read_text() for site in ("_build/html", "bare")]
    assert [colab in page for page in pages] == [False, True]
    assert "mybinder.org/v2/gh/some/book/main?labpath=chapters/03_rope.ipynb" in pages[1]


def test_a_blank_that_earns_a_point_is_not_published(checkout):
    message = refusal(checkout, "logitbook/session.py", "if not verdict.shape_passed", "if False")
    assert "blank 01_embeddings" in message
