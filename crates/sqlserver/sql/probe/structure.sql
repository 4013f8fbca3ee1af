-- A line for each fact of structure, under the id of the object that must be read again if it changes.
-- Id 0 is the whole database. From 2^32 on an id is a type's, and 2^32 itself stands for the schemas.
-- On SQL Server modify_date tells most changes, and the other lines those that leave it alone. The leading
-- COLLATE is there because the catalog's columns have several collations. `among` spares work, and may let
-- through lines of other ids. On Babelfish DATABASEPROPERTYEX leaves the rest of the request in PostgreSQL's
-- dialect, and a database keeps its collation. OBJECTPROPERTY would wait for each table's schema lock, so temporal_type
-- is read from sys.tables. Before 2016 that has no such column, and the name means the outer one. Objects and
-- constraints are sought apart, since an OR of the two ids could scan, and so wait for other tables' locks.
-- versions: 2012+, azure
SELECT CAST(o.id AS bigint) AS id,
       CONCAT(N'object ' COLLATE DATABASE_DEFAULT, object_id, N' ', schema_id, N' ', name, N' ',
              CASE WHEN type NOT IN ('V', 'P', 'FN', 'IF', 'TF', 'TR') THEN CONVERT(varchar(23), modify_date, 121) END,
              CASE WHEN type = 'U' AND @@VERSION NOT LIKE N'Babelfish%'
                   THEN (SELECT NULLIF(temporal_type, 0) FROM sys.tables AS t WHERE t.object_id = o.object_id) END) AS line
FROM (SELECT object_id AS id, object_id, schema_id, name, type, modify_date
      FROM sys.objects
      WHERE is_ms_shipped = 0 AND type NOT IN ('C', 'D', 'F', 'PK', 'UQ', 'EC') AND object_id {among}
      UNION ALL
      SELECT parent_object_id, object_id, schema_id, name, type, modify_date
      FROM sys.objects
      WHERE is_ms_shipped = 0 AND type IN ('C', 'D', 'F', 'PK', 'UQ', 'EC') AND parent_object_id {among}) AS o
CROSS JOIN (SELECT 0 AS temporal_type) AS absent
UNION ALL
SELECT object_id,
       CONCAT(N'column ' COLLATE DATABASE_DEFAULT, column_id, N' ', name, N' ', user_type_id, N' ', max_length, N' ',
              [precision], N' ', scale, N' ', collation_name, N' ', is_nullable, is_identity, is_computed, is_sparse)
FROM sys.columns AS c
WHERE object_id {among}
UNION ALL
SELECT object_id,
       CONCAT(N'index ' COLLATE DATABASE_DEFAULT, index_id, N' ', name, N' ', type, N' ', is_unique, is_disabled,
              is_padded, ignore_dup_key, allow_row_locks, allow_page_locks, fill_factor, N' ', data_space_id, N' ',
              LEFT(filter_definition, 3000))
FROM sys.indexes
WHERE index_id > 0 AND is_hypothetical = 0 AND object_id {among}
UNION ALL
SELECT object_id,
       CONCAT(N'key ' COLLATE DATABASE_DEFAULT, index_id, N' ', column_id, N' ', key_ordinal, N' ', is_descending_key)
FROM sys.index_columns
WHERE object_id {among}
UNION ALL
SELECT object_id, CONCAT(N'compression ' COLLATE DATABASE_DEFAULT, index_id, N' ', partition_number, N' ', data_compression)
FROM sys.partitions
WHERE data_compression > 0 AND object_id {among}
UNION ALL
SELECT object_id, CONCAT(N'no recompute ' COLLATE DATABASE_DEFAULT, stats_id)
FROM sys.stats
WHERE no_recompute = 1 AND object_id {among}
UNION ALL
SELECT 0, CONCAT(N'default filegroup ' COLLATE DATABASE_DEFAULT, name)
FROM sys.data_spaces
WHERE is_default = 1
UNION ALL
SELECT object_id, CONCAT(N'full text ' COLLATE DATABASE_DEFAULT, column_id)
FROM sys.fulltext_index_columns
UNION ALL
SELECT object_id, CONCAT(N'full text off ' COLLATE DATABASE_DEFAULT, object_id)
FROM sys.fulltext_indexes
WHERE is_enabled = 0
UNION ALL
SELECT parent_object_id, CONCAT(N'off ' COLLATE DATABASE_DEFAULT, object_id)
FROM sys.foreign_keys
WHERE is_disabled = 1 AND parent_object_id {among}
UNION ALL
SELECT parent_object_id, CONCAT(N'off ' COLLATE DATABASE_DEFAULT, object_id)
FROM sys.check_constraints
WHERE is_disabled = 1 AND parent_object_id {among}
UNION ALL
SELECT object_id, CONCAT(N'trigger ' COLLATE DATABASE_DEFAULT, name, N' ', is_disabled)
FROM sys.triggers
WHERE object_id {among}
UNION ALL
SELECT CAST(4294967296 AS bigint) + user_type_id, CONCAT(N'type ' COLLATE DATABASE_DEFAULT, schema_id, N' ', name, N' ',
       system_type_id, N' ', max_length, N' ', [precision], N' ', scale, N' ', is_nullable)
FROM sys.types
WHERE is_user_defined = 1
UNION ALL
SELECT CAST(4294967296 AS bigint), CONCAT(N'schema ' COLLATE DATABASE_DEFAULT, schema_id, N' ', name)
FROM sys.schemas
UNION ALL
SELECT CASE WHEN class = 1 THEN major_id ELSE 0 END,
       CONCAT(N'right ' COLLATE DATABASE_DEFAULT, class, N' ', major_id, N' ', grantee_principal_id, type, state)
FROM sys.database_permissions
WHERE type IN ('VW', 'CL', 'AL', 'TO') AND class IN (0, 1, 3) AND (class <> 1 OR major_id {among})
  AND (grantee_principal_id = USER_ID() OR IS_MEMBER(USER_NAME(grantee_principal_id)) = 1)
UNION ALL
SELECT 0, CONCAT(N'role ' COLLATE DATABASE_DEFAULT, name)
FROM sys.database_principals
WHERE type = 'R' AND IS_MEMBER(name) = 1
UNION ALL
SELECT 0, CONCAT(N'database ' COLLATE DATABASE_DEFAULT, DB_NAME(), N' ', SUSER_SNAME(), N' ', SCHEMA_NAME(), N' ',
                 CASE WHEN @@VERSION NOT LIKE N'Babelfish%'
                      THEN CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS nvarchar(128)) END, N' ',
                 HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'VIEW DEFINITION'))
