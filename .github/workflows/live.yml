name: Live suite

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  sql-server:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        # The image of 2017 crashes on the runners' kernels, so a compatibility level stands in for the old releases.
        include:
          - { version: "2019" }
          - { version: "2022" }
          - { version: "2025" }
          - { version: "2022", collation: Latin1_General_100_CS_AS }
          - { version: "2019", compatibility: "100" }
          - { version: "2022", login: least-privilege }
          - { version: "2022", containment: PARTIAL }
    services:
      sqlserver:
        image: mcr.microsoft.com/mssql/server:${{ matrix.version }}-latest
        env:
          ACCEPT_EULA: "Y"
          MSSQL_AGENT_ENABLED: "true"
          MSSQL_COLLATION: ${{ matrix.collation || 'SQL_Latin1_General_CP1_CI_AS' }}
          MSSQL_SA_PASSWORD: Throwaway-1
        ports:
          - 1433:1433
    env:
      MSSQL_SCOUT_TEST_SERVER: Server=127.0.0.1,1433;User ID=sa;Password=Throwaway-1
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95.0
      - run: cargo test --workspace --locked --no-run
      - name: Wait for the server
        run: |
          export MSSQL_CONNECTION_STRING=$MSSQL_SCOUT_TEST_SERVER
          timeout 120 bash -c 'until target/debug/mssql-scout query "SELECT 1"; do sleep 3; done'
      - name: Load the demo, and run every built-in query on it
        env:
          CONTAINER: ${{ job.services.sqlserver.id }}
          COMPATIBILITY: ${{ matrix.compatibility }}
          CONTAINMENT: ${{ matrix.containment }}
          LOGIN: ${{ matrix.login }}
        run: |
          sql() { docker exec -i "$CONTAINER" /opt/mssql-tools18/bin/sqlcmd -C -b -I -U sa -P Throwaway-1 "$@"; }
          docker cp crates/engine/demo.sql "$CONTAINER:/tmp/demo.sql"
          sql -i /tmp/demo.sql
          if [[ -n $COMPATIBILITY ]]; then
            sql -Q "ALTER DATABASE Roastery SET COMPATIBILITY_LEVEL = $COMPATIBILITY"
            sql -Q "ALTER DATABASE model SET COMPATIBILITY_LEVEL = $COMPATIBILITY"
          fi
          if [[ -n $CONTAINMENT ]]; then
            sql -Q "EXEC sp_configure 'contained database authentication', 1; RECONFIGURE"
            sql -Q "ALTER DATABASE Roastery SET CONTAINMENT = $CONTAINMENT"
          fi
          export MSSQL_CONNECTION_STRING="$MSSQL_SCOUT_TEST_SERVER;Database=Roastery"
          if [[ -n $LOGIN ]]; then
            target/debug/mssql-scout login-script --login reader | sed "s/= NULL; --/= N'Throwaway-2'; --/" > login.sql
            docker cp login.sql "$CONTAINER:/tmp/login.sql"
            sql -i /tmp/login.sql
            MSSQL_CONNECTION_STRING="$MSSQL_CONNECTION_STRING;User ID=reader;Password=Throwaway-2"
            target/debug/mssql-scout doctor
            target/debug/mssql-scout profile Staff.Employee --what stats | grep "lacks UNMASK"
          fi
          target/debug/mssql-scout doctor --full
      - if: ${{ !matrix.compatibility && !matrix.containment && !matrix.login }}
        run: scripts/test
      # The other tests' own SQL needs a newer level.
      - if: ${{ matrix.compatibility }}
        run: scripts/test drift::with_server precondition::with_server rights::with_server

  localdb:
    runs-on: windows-2022
    env:
      MSSQL_SCOUT_TEST_SERVER: Server=(localdb)\MSSQLLocalDB;Integrated Security=true
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95.0
      - run: sqllocaldb start MSSQLLocalDB
      - run: cargo run --locked -- query "SELECT SUSER_SNAME()"
        env:
          MSSQL_CONNECTION_STRING: ${{ env.MSSQL_SCOUT_TEST_SERVER }}
      # LocalDB listens on a pipe, so this leaves out the tests that put a TCP proxy before the server.
      - run: cargo test --locked -p sqlserver -- --ignored reads::with_server values::with_server catalog::with_server --skip with_corpus
