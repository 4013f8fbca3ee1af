-- Follows precondition.sql for a write, which no trigger or cascade may reach that the verdict did not know.
-- versions: 2012+, azure
IF EXISTS (SELECT 1 FROM sys.triggers AS t WHERE t.parent_id {objects} AND NOT t.object_id {among})
   OR EXISTS (SELECT 1
              FROM sys.foreign_keys AS k
              WHERE k.referenced_object_id {objects} AND NOT k.parent_object_id {among}
                AND (k.delete_referential_action <> 0 OR k.update_referential_action <> 0))
    SET @is_current = 0;
