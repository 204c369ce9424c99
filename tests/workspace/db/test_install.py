from contextlib import closing

import pytest
from django.db import connection

pytestmark = pytest.mark.slow


def schema_of(database):
    """Each table's columns, indexes and constraints, without the names that Django made up."""
    describe, traits = database.introspection, ("columns", "unique", "foreign_key", "check", "primary_key")
    with database.cursor() as cursor:
        return {
            table: (
                sorted((c.name, c.type_code, c.null_ok) for c in describe.get_table_description(cursor, table)),
                sorted(
                    str([each[trait] for trait in traits]) for each in describe.get_constraints(cursor, table).values()
                ),
            )
            for table in describe.table_names(cursor)
            # Unused here. Django's own migration and its model disagree on the width of its id.
            if table != "auth_group_permissions"
        }


def schema_after(install, *command):
    install.run(*command)
    name = install.environment["DATABASE_URL"].rpartition("/")[2] or str(install.home / "doubleread.sqlite3")
    with closing(type(connection.copy())(connection.settings_dict | {"NAME": name}, connection.alias)) as database:
        return schema_of(database)


def test_a_new_install_gets_the_schema_that_the_migrations_build(db, new_install):
    migrated = schema_after(new_install(), "migrate")

    assert "labeling_item" in migrated
    assert schema_after(new_install(), "project", "list") == migrated
