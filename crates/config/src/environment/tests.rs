use crate::testing::Setup;

#[test]
fn a_value_is_read_as_its_author_meant() {
    for (written, meant) in [
        (r"PC\SQLEXPRESS", r"PC\SQLEXPRESS"),
        (r#""PC\new""#, r"PC\new"),
        ("pa$$word$HOME", "pa$$word$HOME"),
        ("a#b", "a#b"),
        ("#a", "#a"),
        ("a # not MSSQL_SCOUT_AUDIT=false", "a"),
        (" 'a #b ${c}' # note", "a #b ${c}"),
        (r#""Server=x;PWD='a"b'""#, r#"Server=x;PWD='a"b'"#),
    ] {
        let setup =
            Setup::new().dotenv(format!("OTHER_APP='unclosed\nnot a variable\nexport\tvalue ={written}\n"));
        assert_eq!(setup.trusted().environment().unwrap().required("VALUE"), Ok(meant));
    }
}

#[test]
fn a_line_of_ours_that_cannot_be_understood_stops_the_start_and_is_not_quoted() {
    for line in [
        "MSSQL_PASSWORD=hunter #2",
        "MSSQL_PASSWORD=${hunter}",
        "MSSQL_PASSWORD=\"hunter",
        "MSSQL_PASSWORD=“hunter”",
        "MSSQL_PASSWORD: hunter",
        "$Env:MSSQL_SCOUT_POLICY = \"hunter\"",
        "set MSSQL_SCOUT_POLICY=hunter",
        "setx MSSQL_SCOUT_POLICY hunter",
        "- MSSQL_SCOUT_POLICY=hunter",
        "\"MSSQL_SCOUT_POLICY\": \"hunter\",",
        "\u{200b}MSSQL_SCOUT_POLICY=hunter",
        "MSSQL_SCOUT_POLICY＝hunter",
        "mssql-scout-policy=hunter",
        "MSSQL_SCOUT_READ_ONLY",
        "OTHER=1 MSSQL_SCOUT_POLICY=hunter",
        "MSSQL_SCOUT_POLICY_FILE=hunter",
        "MSSQLSCOUT_POLICY=hunter",
        "MSSQL_SCUOT_POLICY=hunter",
        "declare -x SEMANTIC_MCP_POLICY_FILE=hunter",
        "MSSQL_SCOUT_MAX_ROWS=",
    ] {
        let setup = || Setup::new().dotenv(format!("MSSQL_SCOUT_MAX_ROWS=5\n{line}"));
        for error in [setup().error(), setup().trusted().error()] {
            assert!(error.contains(".env line 2: ") && !error.contains("hunter"), "{line}: {error}");
        }
    }
}

#[test]
fn an_unknown_variable_of_ours_stops_the_start() {
    for (name, hint) in [
        ("MSSQL_SCOUT_POLICY_FILE", "did you mean policy?"),
        ("mssql_scout_schema_onli", "did you mean schema_only?"),
        ("MSSQL_SCOUT_PORT", "is not a setting"),
        ("MSSQL_SCOUT_DENY", "is not a setting"),
    ] {
        let error = Setup::new().env(name, "1").error();
        assert!(error.starts_with(name) && error.contains(hint), "{error}");
    }
}

#[test]
fn variables_of_tooling_and_those_named_for_secrets_are_no_mistakes() {
    let setup = Setup::new()
        .envs("MSSQL_SCOUT_CORPUS=a MSSQL_SCOUT_TEST_SERVER=a MSSQL_SA_PASSWORD=a MSSQL_SCOUT_OPS_TOKEN=a")
        .envs("MSSQL_SCOUT_SERVICE_HOST=a MSSQL_SCOUT_SERVICE_PORT_HTTP=1 MSSQL_SCOUT_PORT=tcp://a:1")
        .envs("MSSQL_SCOUT_HTTP_PORT_8080_TCP_ADDR=a")
        .config("tokens: [{name: ops, token_env: MSSQL_SCOUT_OPS_TOKEN}]");
    assert_eq!(setup.load().notices, [""; 0]);
}

#[test]
fn a_name_counts_in_any_letter_case() {
    assert!(Setup::new().envs("mssql_scout_read_only=1").load().settings.read_only);
    for both in ["a=lower A=upper", "A=upper a=lower"] {
        let environment = Setup::new().envs(both).environment().unwrap();
        assert_eq!((environment.required("a"), environment.required("A")), (Ok("lower"), Ok("upper")));
    }
}

#[test]
fn a_file_that_does_not_decode_stops_the_start_unless_it_is_another_programs() {
    Setup::new().dotenv(b"GREETING=caf\xE9").load();
    let mut setup = Setup::new().dotenv(b"MSSQL_PASSWORD=caf\xE9").trusted();
    assert!(setup.error().contains("--encoding"));
    setup.options.encoding = "windows-1252".parse().unwrap();
    assert_eq!(setup.environment().unwrap().required("MSSQL_PASSWORD"), Ok("café"));
}

#[test]
fn a_value_of_the_process_that_is_not_unicode_is_not_dropped() {
    #[cfg(windows)]
    let value = <std::ffi::OsString as std::os::windows::ffi::OsStringExt>::from_wide(&[0xD800]);
    #[cfg(unix)]
    let value = <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(b"p\xE9.yaml".to_vec());
    assert_eq!(
        Setup::new().env("MSSQL_SCOUT_POLICY", value).error(),
        "MSSQL_SCOUT_POLICY is not valid UTF-8"
    );
}
