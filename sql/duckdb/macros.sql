-- Temporary macros belong to one connection and leave nothing in its file. {udf} is the prefix of
-- that connection's Python functions.

-- An exception in a UDF would show a traceback, so UDFs return their failure, which is raised here.
CREATE OR REPLACE TEMP MACRO attrudf_checked(outcome) AS list_transform(
    [outcome], lambda o: CASE WHEN o.failure IS NULL THEN o.result ELSE error(o.failure) END
)[1];

CREATE OR REPLACE TEMP MACRO column_signature(value) AS
attrudf_checked({udf}_summarise(list(value)));

CREATE OR REPLACE TEMP MACRO merge_signatures(signature) AS
attrudf_checked({udf}_merge(list(signature::BLOB)));
