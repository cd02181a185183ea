"""DuckDB with bounded memory. What does not fit spills to disk."""

from pathlib import Path

import duckdb

Database = duckdb.DuckDBPyConnection
# More threads would each need memory of their own.
LIMITS = {"threads": "2", "preserve_insertion_order": "false"}


def connect(scratch: Path, memory: str) -> Database:
    spilled = str(scratch / "spilled")
    db = duckdb.connect(config={**LIMITS, "memory_limit": memory, "temp_directory": spilled})
    db.execute("set enable_progress_bar = false")
    return db
