"""nbgrader's gradebook, with three tables of our own in the same database.

A submission's scores and its entry are one transaction, so no kill can part them. Queries name
columns, because loading one of nbgrader's objects also sums its scores over the whole class.
"""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nbgrader import api
from nbgrader.coursedir import CourseDirectory
from sqlalchemy import Column, MetaData, String, Table, Text, delete, insert, select, update

from autograder.grading.assignment import Assignment
from autograder.grading.entries import Entry
from autograder.grading.schema import create_gradebook
from autograder.records import Student

TABLES = MetaData()
ENTRIES = Table(
    "logitbook_entry",
    TABLES,
    Column("lesson", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("entry", Text),
)
# The students whom we added to the gradebook. The instructor added any others: they are a roster.
NEWCOMERS = Table(
    "logitbook_student",
    TABLES,
    Column("id", String(128), primary_key=True),
    Column("lms", String(32)),
)
ROSTERS = Table(
    "logitbook_roster",
    TABLES,
    Column("lesson", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
)


@dataclass(frozen=True)
class CellMarks:
    auto_score: float | None = None
    manual_score: float | None = None
    extra_credit: float | None = None
    needs_manual_grade: bool = False


@dataclass(frozen=True)
class Marked:
    """What the gradebook holds for one submission."""

    timestamp: datetime | None
    cells: dict[str, CellMarks]
    comments: dict[str, str]


class Store:
    def __init__(self, course: CourseDirectory) -> None:
        self.course = course
        create_gradebook(course.db_url)
        self.gradebook = api.Gradebook(course.db_url, course.course_id or "default_course")
        TABLES.create_all(self.gradebook.engine)
        self.db = self.gradebook.db
        self._layouts: dict[str, _Layout] = {}

    def close(self) -> None:
        self.gradebook.close()

    def lessons(self) -> set[str]:
        return set(self.db.scalars(select(api.Notebook.name)))

    def assignment(self, lesson: str) -> Assignment:
        folder = self.course.format_path(self.course.release_directory, ".", lesson)
        released = json.loads(Path(folder, f"{lesson}.ipynb").read_bytes())
        return Assignment(lesson, released, self._layout(lesson).points)

    def entries(self, lesson: str) -> dict[str, Entry]:
        rows = self.db.execute(select(ENTRIES).where(ENTRIES.c.lesson == lesson))
        return {row.student: Entry.from_json(row.entry) for row in rows}

    def marked(self, lesson: str) -> dict[str, Marked]:
        layout = self._layout(lesson)
        names = {id_: name for name, id_ in (*layout.graded.items(), *layout.commented.items())}
        grade, comment, notebook = api.Grade, api.Comment, api.SubmittedNotebook
        cells: defaultdict[str, dict[str, CellMarks]] = defaultdict(dict)
        columns = grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade
        query = select(grade.notebook_id, grade.cell_id, *columns).where(grade.cell_id.in_(names))
        for notebook_id, cell_id, *marks in self.db.execute(query):
            cells[notebook_id][names[cell_id]] = CellMarks(*marks)
        comments: defaultdict[str, dict[str, str]] = defaultdict(dict)
        query = select(comment.notebook_id, comment.cell_id, comment.manual_comment)
        for notebook_id, cell_id, text in self.db.execute(query.where(comment.cell_id.in_(names))):
            comments[notebook_id][names[cell_id]] = text or ""
        submission = api.SubmittedAssignment
        query = select(submission.student_id, submission.timestamp, notebook.id)
        query = query.join(notebook, notebook.assignment_id == submission.id)
        return {
            student: Marked(timestamp and timestamp.replace(tzinfo=UTC), cells[id_], comments[id_])
            for student, timestamp, id_ in self.db.execute(
                query.where(notebook.notebook_id == layout.notebook)
            )
        }

    def students(self) -> tuple[dict[str, Student], set[str]]:
        """Everyone in the gradebook by id, and the ids of those whom the instructor put there."""
        newcomers = {row.id: row.lms for row in self.db.execute(select(NEWCOMERS))}
        rows = self.db.execute(
            select(api.Student.id, api.Student.first_name, api.Student.last_name)
        )
        everyone = {
            id_: Student(id_, " ".join(filter(None, names)), newcomers.get(id_, ""))
            for id_, *names in rows
        }
        return everyone, everyone.keys() - newcomers

    def roster(self, lesson: str) -> set[str]:
        return set(self.db.scalars(select(ROSTERS.c.student).where(ROSTERS.c.lesson == lesson)))

    def set_roster(self, lesson: str, students: list[Student]) -> None:
        self.db.execute(delete(ROSTERS).filter_by(lesson=lesson))
        for student in students:
            self._add_student(student)
            self.db.execute(insert(ROSTERS).values(lesson=lesson, student=student.id))
        self.db.commit()

    def forget_unplaced_files(self, students: set[str]) -> None:
        """A new download from these students replaces files of theirs that fitted no lesson."""
        for student in students & self.entries("").keys():
            self.db.execute(delete(ENTRIES).filter_by(lesson="", student=student))
        self.db.commit()

    def save(self, entry: Entry, scores: dict[str, float | None], is_new_file: bool) -> None:
        """Manual scores, extra credit and comments are never touched."""
        key = {"lesson": entry.lesson, "student": entry.student.id}
        self._add_student(entry.student)
        self.db.execute(delete(ENTRIES).filter_by(**key))
        self.db.execute(insert(ENTRIES), key | {"entry": entry.to_json()})
        if entry.lesson:
            self._save_scores(entry, scores, is_new_file)
        self.db.commit()

    def _save_scores(
        self, entry: Entry, scores: dict[str, float | None], is_new_file: bool
    ) -> None:
        layout = self._layout(entry.lesson)
        owner = {"assignment_id": layout.assignment, "student_id": entry.student.id}
        if entry.unreadable and not self._find(api.SubmittedAssignment, owner):
            return  # nbgrader would show it as a zero
        moment = datetime.fromisoformat(entry.submitted_at) if entry.submitted_at else None
        utc = moment.astimezone(UTC).replace(tzinfo=None) if moment and moment.tzinfo else None
        submission = self._put(api.SubmittedAssignment, owner, {"timestamp": utc})
        notebook = self._put(
            api.SubmittedNotebook,
            {"assignment_id": submission, "notebook_id": layout.notebook},
            {"flagged": True} if entry.unreadable else {},
        )
        for name, cell in layout.graded.items():
            place = {"cell_id": cell, "notebook_id": notebook}
            by_hand = self._find(api.Grade, place, "manual_score") is not None
            values: dict[str, Any] = {"auto_score": scores[name]}
            if is_new_file or not by_hand:
                values["needs_manual_grade"] = by_hand or scores[name] is None
            self._put(api.Grade, place, values)
        for name, cell in layout.commented.items():
            remark = "No response." if entry.written.get(name) == "" else None
            place = {"cell_id": cell, "notebook_id": notebook}
            self._put(api.Comment, place, {"auto_comment": remark})

    def _add_student(self, student: Student) -> None:
        if not self._find(api.Student, {"id": student.id}):
            row = {"id": student.id, "last_name": student.name or None}
            self.db.execute(insert(api.Student.__table__), row)
            self.db.execute(delete(NEWCOMERS).filter_by(id=student.id))
            self.db.execute(insert(NEWCOMERS), {"id": student.id, "lms": student.lms})

    def _find(self, model: Any, key: dict[str, str], column: str = "id") -> Any:
        return self.db.scalar(select(model.__table__.c[column]).filter_by(**key))

    def _put(self, model: Any, key: dict[str, str], values: dict[str, Any]) -> str:
        """Update the row with this key, or make it. Returns its id."""
        id_ = self._find(model, key)
        if id_ is None:
            id_ = api.new_uuid()
            self.db.execute(insert(model.__table__), {"id": id_, **key, **values})
        elif values:
            self.db.execute(update(model.__table__).filter_by(id=id_), values)
        return str(id_)

    def _layout(self, lesson: str) -> "_Layout":
        if lesson not in self._layouts:
            notebook = self.gradebook.find_notebook(lesson, lesson)
            graded = [*notebook.grade_cells, *notebook.task_cells]
            self._layouts[lesson] = _Layout(
                notebook.assignment_id,
                notebook.id,
                {cell.name: cell.max_score for cell in graded},
                {cell.name: cell.id for cell in graded},
                {cell.name: cell.id for cell in (*notebook.solution_cells, *notebook.task_cells)},
            )
        return self._layouts[lesson]


@dataclass(frozen=True)
class _Layout:
    """The gradebook's ids for one lesson and, by name, for its cells."""

    assignment: str
    notebook: str
    points: dict[str, float]
    graded: dict[str, str]
    commented: dict[str, str]
