"""The extension's objects, as PostgreSQL's catalogs describe them."""

MEMBERS = """
    SELECT classid, objid, pg_describe_object(classid, objid, 0) AS name FROM pg_depend
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'attrudf')
"""
_DEFINITIONS = f"""
    SELECT name, concat_ws(E'\\n',
        (SELECT array_agg(description ORDER BY objsubid) FROM pg_description
            WHERE (classoid, objoid) = (classid, objid)),
        (SELECT concat(CASE WHEN prokind <> 'a' THEN pg_get_functiondef(oid) END,
            ARRAY(SELECT unnest(proacl)::text ORDER BY 1))
            FROM pg_proc WHERE (tableoid, oid) = (classid, objid)),
        (SELECT concat(pg_get_viewdef(c.oid), ARRAY(SELECT unnest(relacl)::text ORDER BY 1),
            reloptions, relrowsecurity,
            ARRAY(SELECT (attname, atttypid::regtype, attacl) FROM pg_attribute
                WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
            ARRAY(SELECT pg_get_triggerdef(oid) FROM pg_trigger
                WHERE tgrelid = c.oid AND NOT tgisinternal))
            FROM pg_class AS c WHERE (c.tableoid, c.oid) = (classid, objid)),
        (SELECT ARRAY(SELECT unnest(nspacl)::text ORDER BY 1)
            FROM pg_namespace WHERE (tableoid, oid) = (classid, objid))
    ) FROM ({MEMBERS}) AS member
    UNION ALL SELECT 'dumped', concat(extconfig::regclass[], extcondition) FROM pg_extension
    WHERE extname = 'attrudf'
"""


def definitions(db):
    """Each object's definition, comments and rights, by its name."""
    return dict(db.rows(_DEFINITIONS))
