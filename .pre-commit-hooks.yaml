# Hooks for https://pre-commit.com. They run the mssql-scout that is on the path. See docs/guides/gate-ci.md.
- id: mssql-scout
  name: mssql-scout check
  description: Find errors in T-SQL scripts, and what they would break
  entry: mssql-scout check
  language: system
  files: (?i)\.sql$
  # Migrations are judged together, in their order.
  require_serial: true
