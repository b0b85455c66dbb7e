"""The catalog's views of advice, run on one graph in memory, so that `advise` gives the same rows."""

from prereqflow import db
from prereqflow.methods.decide import thresholds
from prereqflow.results.graph import SCHEMAS, Graph, arrow_table
from prereqflow.results.lookup import Row


def advice_query(view: str) -> str:
    return db.query(f"advice/{view}", clear_order=thresholds.CLEAR_ORDER, firm=thresholds.FIRM_CONFIDENCE)


def advice_rows(graph: Graph, *views: str) -> dict[str, list[Row]]:
    """By the name of each view's file, in the view's own order. `links` is always there."""
    views = ("links", *views)
    with db.connect() as connection:
        for name, schema in SCHEMAS.items():
            connection.register(name, arrow_table(getattr(graph, name), schema))
        connection.execute(
            "set preserve_insertion_order = true; create macro graph_rows(table_name) as table "
            "select '' as course, '' as term, 0 as version, * from query_table(table_name)"
        )
        for view in views:
            connection.execute(advice_query(view))
        return {view: connection.table(f"advice_{view}").to_arrow_table().to_pylist() for view in views}
