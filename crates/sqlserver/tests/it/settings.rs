//! Connection strings, and the single values that win over them.

use config::{ConnectionSpec, Override};
use secrecy::ExposeSecret;
use sqlserver::{Credential, Settings, SettingsError};

const LOGIN: &str = "UID=u;PWD=p";

fn summary(settings: Result<Settings, SettingsError>) -> String {
    let settings = match settings {
        Ok(settings) => settings,
        Err(error) => return format!("error: {error}"),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let login = match runtime.block_on(settings.sign_in.credential()).unwrap() {
        Credential::Password { user, password } => format!("{user}:{}", password.expose_secret()),
        Credential::Integrated => "integrated".to_owned(),
        Credential::Token(_) => "token".to_owned(),
    };
    let Settings { address, database, encryption, certificate, .. } = settings;
    format!("<{address}> db={} <{login}> {encryption:?} {certificate:?}", database.unwrap_or_default())
}

#[track_caller]
fn check(connection_string: &str, expected: &str) {
    let found = summary(Settings::parse(connection_string));
    assert!(found.contains(expected), "{connection_string}\n  gave {found}\n  not  {expected}");
}

#[track_caller]
fn check_spec(spec: &ConnectionSpec, expected: &str) {
    let found = summary(Settings::from_spec(spec, |login, _| login.into_plain()));
    assert!(found.contains(expected), "{spec:?}\n  gave {found}\n  not  {expected}");
}

#[test]
fn strings_are_read_as_their_tools_write_them() {
    check(
        "Server=tcp:shop.database.windows.net,1433;Initial Catalog=Shop;Persist Security Info=False;User ID=ann;\
         Password=p;MultipleActiveResultSets=False;Encrypt=True;TrustServerCertificate=False;Connection Timeout=30;",
        "<shop.database.windows.net,1433> db=Shop <ann:p> Required Verified",
    );
    check(
        "Driver={ODBC Driver 18 for SQL Server};Server=db;Database=Shop;Uid=ann;Pwd={a;b}}c};Encrypt=yes",
        "<db> db=Shop <ann:a;b}c> Required Verified",
    );
    check(
        r#"Data Source=db\SQL2019;Integrated Security=True;Pooling=False;Trust Server Certificate=True;Application Name="SQL Server Management Studio";Application Intent=ReadWrite;Multi Subnet Failover=False;Command Timeout=0"#,
        r"<db\SQL2019> db= <integrated> Required Any",
    );
    check("Provider=MSOLEDBSQL;Data Source=db;Integrated Security=SSPI", "<integrated>");
    check("SERVER=db;trusted_connection=YES;User Instance=false", "<integrated>");
    check("DRIVER=FreeTDS;SERVER=db;PORT=1444;UID=u;PWD=p;TDS_Version=7.4", "<db,1444>");
    check("Server = db ;\r\n  User Id = u ;;\r\n  Password = p ;\r\n", "<db> db= <u:p>");
    check("Server=first;Server=second;UID=u;PWD=p", "<second>");
}

#[test]
fn passwords_keep_every_character() {
    let written_and_meant = [
        (r#""a;b""c""#, r#"a;b"c"#),
        ("'a;b''c'", "a;b'c"),
        ("\" a \"", " a "),
        ("a=b$c#d\\e", "a=b$c#d\\e"),
        ("{abc}def", "{abc}def"),
        ("{abc", "{abc"),
        ("a'b\"c", "a'b\"c"),
        ("", ""),
    ];
    for (written, meant) in written_and_meant {
        check(&format!("UID=u;PWD={written};Server=db"), &format!("<db> db= <u:{meant}>"));
    }
}

#[test]
fn addresses_take_every_form() {
    for (written, meant) in [
        ("db", "<db> db= <u:p> Required Verified"),
        ("db, 1444", "<db,1444>"),
        ("db:1444", "<db,1444>"),
        ("TCP:db", "<db>"),
        (r"db\\Named", r"<db\Named>"),
        (r"db\Named,1444", "<db,1444>"),
        (r"db\MSSQLSERVER", "<db>"),
        ("tcp:[2001:db8::1],1444", "<2001:db8::1,1444> db= <u:p> Required Verified"),
        ("localhost.example.com", "Required Verified"),
        ("127.0.0.1.example.com", "Required Verified"),
        (r"np:\\db\pipe\sql\query", "Required Verified"),
        (".", "<localhost> db= <u:p> Preferred Any"),
        (r"(LOCAL)\SQLEXPRESS", r"<localhost\SQLEXPRESS> db= <u:p> Preferred Any"),
        ("127.0.0.1,1444", "Preferred Any"),
        ("::1", "<::1> db= <u:p> Preferred Any"),
        (r"\\.\pipe\sql\query", "Preferred Any"),
        (r"(LocalDB)\MSSQLLocalDB", r"<(localdb)\MSSQLLocalDB>"),
        ("db,0", "error: Server must be host,"),
        ("db,65536", "error: Server must be host,"),
        ("db,port", "error: Server must be host,"),
        ("two words", "error: Server must be host,"),
    ] {
        check(&format!("Server={written};{LOGIN}"), meant);
    }
    check(&format!(r"Server={}\SQLEXPRESS;{LOGIN}", hostname::get().unwrap().display()), "Preferred Any");
}

#[test]
fn explicit_tls_settings_are_honoured() {
    for (written, meant) in [
        ("Server=db;Encrypt=false", "Optional Verified"),
        ("Server=db;Encrypt=Optional", "Optional Verified"),
        ("Server=db;Encrypt=Mandatory;TrustServerCertificate=yes", "Required Any"),
        ("Server=db;Encrypt=Strict;TrustServerCertificate=yes", "Strict Verified"),
        ("Server=.;TrustServerCertificate=false", "Verified"),
        ("Server=.;ServerCertificate=db.pem", "Required Pinned(\"db.pem\")"),
        ("Server=db;Encrypt=no;ServerCertificate=db.pem", "error: ServerCertificate protects nothing"),
        ("Server=db;Encrypt=flase", "error: Encrypt must be true, false or strict"),
    ] {
        check(&format!("{written};{LOGIN}"), meant);
    }
}

#[test]
fn failover_settings_are_read() {
    let text = "Server=db;UID=u;PWD=p;ApplicationIntent=readonly;MultiSubnetFailover=Yes;Connect Timeout=7";
    let settings = Settings::parse(text).unwrap();
    assert!(settings.read_only_intent);
    assert_eq!((settings.multi_subnet_failover, settings.connect_timeout.as_secs()), (Some(true), 7));
}

#[test]
fn mistakes_are_named() {
    check("Server=db;Colour=red", "unknown keyword 'Colour'");
    check("Server=db;UID=u;PWD=p;TrustServerCertifcate=true", "did you mean TrustServerCertificate?");
    check("Server=db;UID=u;PWD=p;Colour=red", "unknown keyword right after PWD");
    check("\"Server=db;UID=u;PWD=p\"", "is itself in quotes");
    check("\u{feff}Server=db;UID=u;PWD=p", "byte order mark");
    check("Server=db;Encrypt", "Encrypt needs an =");
    check("Server=.;AttachDbFilename=a.mdf", "AttachDbFilename is not supported");
    check("Server=db;Authentication=Active Directory Interactive", "run `az login`");
    check("Server=db;Authentication=Integrated", "Authentication must be ActiveDirectory followed by");
    check("Server=db;Authentication=ActiveDirectoryMSI;Trusted_Connection=yes", "two ways to sign in");
    check("Database=Shop;UID=u;PWD=p", "names no server");
    check("Server=db", "no login is given");
    check("Server=db;UID=u", "has no password");
}

#[test]
fn no_error_or_debug_form_shows_a_password() {
    for text in [
        "Server=db;UID=u;PWD=hunter2",
        "Server=db;UID=u;PWD=a;hunter2",
        "Server=db;UID=u;PWD=a;hunter2=b",
        "Server=db;UID=u;PWD=\"hunter2",
        "Server=db;UID=u;PWD hunter2",
        "Server=db;UID=u;Password:hunter2",
        "Server=db;UID=u;Password hunter2",
        "Server=db;UID=u;Pasword=hunter2",
        "Server=db PWD=hunter2;UID=u",
        "Server=db;UID=u PWD=hunter2",
        "Server=db;UID=u;Encrypt=true PWD=hunter2",
        "Server=u:hunter2@db",
        "mysql://u:hunter2@db/shop?encrypt=true",
        "hunter2",
    ] {
        let shown = format!("{:?}", Settings::parse(text));
        assert!(!shown.contains("hunter2"), "{text} gave {shown}");
    }
}

#[test]
fn single_values_override_the_string() {
    let string = || ConnectionSpec::of_string("Server=db;Port=1444;Database=Shop;Integrated Security=true");
    let given = |source, text: &str| Some(Override { source, text: text.to_owned() });
    let (user, password) = (|| Some("u".to_owned()), || Some(" a;b ".into()));
    check_spec(&string(), "<db,1444> db=Shop <integrated>");
    check_spec(
        &ConnectionSpec { server: given("", "other"), database: Some("Hr".into()), ..string() },
        "<other> db=Hr",
    );
    check_spec(&ConnectionSpec { port: 1555.try_into().ok(), ..string() }, "<db,1555>");
    check_spec(&ConnectionSpec { user: user(), password: password(), ..string() }, "<u: a;b >");
    check_spec(&ConnectionSpec { user: user(), integrated: Some(true), ..string() }, "<integrated>");
    let entra = ConnectionSpec::of_string("Server=db;Authentication=Active Directory Default");
    check_spec(&ConnectionSpec { integrated: Some(true), ..entra }, "<integrated>");
    let lax = || ConnectionSpec { encrypt: given("", "0"), trust_server_certificate: Some(true), ..string() };
    check_spec(&lax(), "Optional Any");
    check_spec(&ConnectionSpec { requires_encryption: true, ..lax() }, "Required Any");
    check_spec(
        &ConnectionSpec { requires_encryption: true, encrypt: given("", "strict"), ..lax() },
        "Strict",
    );
    check_spec(
        &ConnectionSpec { server: given("MSSQL_SERVER", "a b"), ..string() },
        "error: MSSQL_SERVER must be",
    );
}

#[test]
fn urls_are_read_as_their_tools_write_them() {
    for (url, expected) in [
        ("sqlserver://sa:x@127.0.0.1:1433?database=shop", "<127.0.0.1,1433> db=shop <sa:x>"),
        ("mssql://sa:x@db:1433/shop", "<db,1433> db=shop <sa:x> Required Verified"),
        ("sqlserver://sa:x@db:1444/shop?encrypt=disable", "<db,1444> db=shop <sa:x> Optional"),
        ("sqlserver://sa:x@db/EXPRESS?database=shop&app+name=a", r"<db\EXPRESS> db=shop"),
        ("mssql://sa:x@db/EXPRESS/shop", r"<db\EXPRESS> db=shop"),
        ("sqlserver://sa:x@db/shop", "an instance or a database"),
        ("sqlserver://db/shop;user=u;password=p", "an instance or a database"),
        ("sqlserver://db/EXPRESS;database=shop;user=u;password=p", r"<db\EXPRESS> db=shop"),
        ("jdbc:sqlserver://:1444;serverName=db;user=u;password=p", "<db,1444>"),
        ("sqlserver://u@db?database=shop;password=p", "two syntaxes"),
        ("sqlserver://db;user=u;database=shop&password=p", "two syntaxes"),
        ("mssql+pyodbc://u:p@db/shop?driver=ODBC;Encrypt=strict", "two syntaxes"),
        ("mssql+pyodbc:///?odbc_connect=Server=db;PWD=a&b=c", "not escaped"),
        ("MSSQL://a%40b:p%40%2F%22%C3%A9+;#@[::1]:1444/my%20db", "<::1,1444> db=my db <a@b:p@/\"é+;#>"),
        ("mssql://u:p@ss@db%5CX", r"<db\X> db= <u:p@ss>"),
        (
            "mssql+pyodbc://u:p@db/shop?driver=ODBC+Driver+18&TrustServerCertificate=yes",
            "db=shop <u:p> Required Any",
        ),
        ("mssql+pyodbc://@db/shop?trusted_connection=yes", "<integrated>"),
        ("mssql+pyodbc:///?odbc_connect=Server%3Ddb%3BUID%3Du%3BPWD%3D%7Ba%3Bb%7D", "<db> db= <u:a;b>"),
        ("jdbc:sqlserver://db:1433;databaseName=shop;user=sa;password=x", "<db,1433> db=shop <sa:x>"),
        (
            r"jdbc:sqlserver://db\X;user=a@b;password={a;b}}%41};sendTimeAsDatetime=false;",
            r"<db\X> db= <a@b:a;b}%41>",
        ),
        (
            "jdbc:sqlserver://;serverName=fe80::1;portNumber=1444;userName=u;password='p",
            "<fe80::1,1444> db= <u:'p>",
        ),
        ("jdbc:sqlserver://db;instanceName=X;integratedSecurity=true", r"<db\X> db= <integrated>"),
        ("jdbc:sqlserver://db;integratedSecurity=true;authenticationScheme=NTLM", "NTLM is not supported"),
        ("jdbc:jtds:sqlserver://db:1444/shop;user=u;password=p", "<db,1444> db=shop <u:p>"),
        ("sqlserver://db:1433;database=shop;user=u;password=a{;}b@c;schema=dbo", "db=shop <u:a;b@c>"),
        ("mssql://u:p@db?encript=true", "did you mean Encrypt?"),
        ("postgres://u:p@db/shop", "starts with sqlserver://"),
    ] {
        check(url, expected);
    }
}

#[test]
fn no_error_quotes_the_password_of_a_url() {
    for url in [
        "mssql://u:hunter/hunter@db/shop",
        "mssql://u:12/hunter@db",
        "mssql://u:12?hunter=hunter@db",
        "mssql://u:a@hunter?hunter@db",
        "sqlserver://u:12;hunter=hunter@db",
        "mssql://u:hunter%ff@db",
        "mssql://u:hunter",
        "mssql://db?user=u&password=a&log=1&hunter=2",
        "jdbc:sqlserver://db;user=u;password=a;hunter=2",
        "jdbc:sqlserver://db;user=u;password={hunter",
        "jdbc:sqlserver://u:hunter@db",
    ] {
        let error = Settings::parse(url).expect_err(url).to_string();
        assert!(!error.contains("hunter"), "{url} gave {error}");
    }
}

#[test]
fn the_password_of_a_url_is_redacted() {
    for url in [
        "mssql://u:hunter%40hunter@db/shop?app=a@b",
        "sqlserver://u:hunter/hunter@db:1433",
        "mssql+pyodbc://u:12?hunter@db",
        "mssql://db?user=u&password=hunter2&log=1",
        "mssql+pyodbc:///?odbc_connect=Server%3Ddb%3BPWD%3Dhunter2",
        "jdbc:sqlserver://db:1433;user=u;password={hunter;}}hunter}",
        "jdbc:sqlserver://db;password=hunter hunter;user=u",
        "sqlserver://db;user=u;password=hunter{;}hunter;schema=dbo",
        "sqlserver://db;user=u;pwd=hunter{;}hunter;schema=dbo",
        "mssql://u:hunter and hunter@db/shop",
        "mssql://u:1st hunter@db/shop",
        "mssql://me@corp.example:hunter hunter@db",
        "mssql://u:p@ss hunter@db/shop",
        "jdbc:sqlserver://db;password=ab\"+hunter;user=u",
        "jdbc:sqlserver://db;password=ab'')hunter;user=u",
        "jdbc:sqlserver://db;password=hunter\"hunter;user=u",
        "jdbc:sqlserver://db;password=hunter''hunter;user=u",
        "sqlserver://db;user=u;password={hunter;}hunter;schema=dbo",
    ] {
        for text in [format!("cannot open {url}"), format!("SELECT '{url}'")] {
            let redacted = catalog::redact(&text);
            assert!(!redacted.contains("hunter"), "{redacted}");
        }
    }
    for text in
        ["see mssql://db:1433 or write to dba@example.com", "use jdbc:sqlserver://host:port/db and set @x"]
    {
        assert_eq!(catalog::redact(text), text);
    }
    let element = catalog::redact(r#"-- <a url="jdbc:sqlserver://db;password=hunter"/><b name="kept"/>"#);
    assert!(!element.contains("hunter") && element.contains("kept"), "{element}");
}
