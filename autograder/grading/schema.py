"""Makes an empty nbgrader gradebook.

nbgrader would run the `alembic` command for this, which takes seconds and may not be on PATH.
"""

from nbgrader.api import Base
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy import NullPool, create_engine, inspect


def create_gradebook(url: str) -> None:
    """One that exists is left alone."""
    with create_engine(url, poolclass=NullPool).begin() as connection:
        if inspect(connection).get_table_names():
            return
        from alembic.migration import MigrationContext  # slow to load
        from alembic.script import ScriptDirectory

        Base.metadata.create_all(connection)
        MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
