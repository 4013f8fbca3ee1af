-- Whether a verdict's objects are as the last probe found them. The fingerprints of the known objects must add up, and
-- no other object may take one of their names, or be a synonym for one. A name without a schema is
-- looked for in the login's default schema or in that of its module, and only then in dbo.
-- Babelfish plans this anew for each call. It would plan a SELECT with no FROM twice, and each mention of sys.objects
-- outside a CTE.
-- versions: 2012+, azure
WITH own AS (SELECT name, schema_id FROM sys.objects WHERE object_id {objects})
SELECT @is_current = COUNT(*)
FROM (SELECT SUM(m.mark) AS total FROM ({structure} UNION ALL {code}) AS m WHERE m.id {keys}) AS known
WHERE known.total = @expected
  AND NOT EXISTS (
      SELECT 1
      FROM sys.objects AS n
      WHERE n.name IN (SELECT name FROM own)
        AND (n.schema_id = SCHEMA_ID() OR n.schema_id IN (SELECT schema_id FROM own))
        AND n.type NOT IN ('C', 'D', 'F', 'PK', 'UQ', 'EC') AND NOT n.object_id {among})
  AND NOT EXISTS (
      SELECT 1
      FROM sys.synonyms AS s
      JOIN own ON own.name = PARSENAME(s.base_object_name, 1) COLLATE CATALOG_DEFAULT
      WHERE NOT s.object_id {among});
