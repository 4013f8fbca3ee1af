-- A few objects to which the login can write, and every procedure that it can run. A procedure writes
-- with its owner's rights, so one counts unless the guard shows that it only reads.
-- It asks about each object in turn. Starting from sys.database_permissions would be quicker, but would miss the
-- rights that come from owning an object, from a fixed role or from the server.
-- versions: 2012+, azure
SELECT w.schema_name, w.name, w.permission FROM (
SELECT TOP (3) SCHEMA_NAME(o.schema_id) AS schema_name, o.name, p.permission
FROM sys.objects AS o
JOIN (VALUES ('U', 'INSERT'), ('U', 'UPDATE'), ('U', 'DELETE'), ('U', 'ALTER'), ('V', 'INSERT'), ('V', 'UPDATE'),
             ('V', 'DELETE')) AS p (type, permission)
  ON p.type = RTRIM(o.type) COLLATE DATABASE_DEFAULT
WHERE o.is_ms_shipped = 0
  AND (HAS_PERMS_BY_NAME(QUOTENAME(SCHEMA_NAME(o.schema_id)) + '.' + QUOTENAME(o.name), 'OBJECT', p.permission) = 1
       OR (p.permission = 'UPDATE'
           AND EXISTS (SELECT 1 FROM sys.database_permissions AS d
                       JOIN sys.columns AS c ON c.object_id = d.major_id
                       WHERE d.class = 1 AND d.major_id = o.object_id AND d.minor_id > 0
                         AND HAS_PERMS_BY_NAME(QUOTENAME(SCHEMA_NAME(o.schema_id)) + '.' + QUOTENAME(o.name),
                                               'OBJECT', 'UPDATE', c.name, 'COLUMN') = 1)))
) AS w
UNION ALL
SELECT SCHEMA_NAME(o.schema_id), o.name, 'EXECUTE'
FROM sys.objects AS o
WHERE o.type IN ('P', 'PC') AND o.is_ms_shipped = 0 AND o.name NOT IN ('sp_helpdiagrams', 'sp_helpdiagramdefinition')
  AND HAS_PERMS_BY_NAME(QUOTENAME(SCHEMA_NAME(o.schema_id)) + '.' + QUOTENAME(o.name), 'OBJECT', 'EXECUTE') = 1;
