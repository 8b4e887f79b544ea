-- PL/Python takes the text of a query and of an error for UTF-8, whatever the database's encoding:
-- it misreads such a query, and fails on such an error. So in other encodings, queries on the
-- user's tables come here as parameters, and their errors go back in hexadecimal.
-- These run under the caller's search path, and name the schema of everything.

CREATE OR REPLACE FUNCTION attrudf.relay_failure(code text, message text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE USING ERRCODE = code,
        MESSAGE = 'relayed ' || encode(convert_to(message, attrudf.stream_encoding()), 'hex');
END
$$;
COMMENT ON FUNCTION attrudf.relay_failure IS 'Raises an error with its message in hexadecimal.';

CREATE OR REPLACE FUNCTION attrudf.relay_open(query text, is_streamed boolean) RETURNS refcursor
LANGUAGE plpgsql AS $$
DECLARE
    rows pg_catalog.refcursor;
BEGIN
    IF is_streamed THEN
        OPEN rows NO SCROLL FOR EXECUTE query;
    ELSE -- it runs to its end here, where its errors are caught
        OPEN rows SCROLL FOR EXECUTE query;
        MOVE FORWARD ALL IN rows;
        MOVE ABSOLUTE 0 IN rows;
    END IF;
    RETURN rows;
EXCEPTION WHEN OTHERS OR query_canceled THEN
    PERFORM attrudf.relay_failure(SQLSTATE, SQLERRM);
END
$$;
COMMENT ON FUNCTION attrudf.relay_open IS 'Opens a cursor on a query, with the caller''s rights.';

CREATE OR REPLACE FUNCTION attrudf.relay_fetch(rows refcursor, most integer) RETURNS SETOF bytea
LANGUAGE plpgsql AS $$
DECLARE
    value pg_catalog.bytea;
BEGIN
    FOR i IN 1..most LOOP
        FETCH rows INTO value;
        EXIT WHEN NOT FOUND;
        RETURN NEXT value;
    END LOOP;
EXCEPTION WHEN OTHERS OR query_canceled THEN
    PERFORM attrudf.relay_failure(SQLSTATE, SQLERRM);
END
$$;
COMMENT ON FUNCTION attrudf.relay_fetch IS 'The next values of a cursor that has one bytea column.';
